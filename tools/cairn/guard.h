// CAIRN_GUARD_PAGES: makes generated code fault when it strays from its memory. Sanitizers cannot see into
// it.
#ifndef CN_GUARD_H
#define CN_GUARD_H
#include "cairn/runtime.h"
#include "support/arena.h"

// Each block ends within 64 bytes of a page that cannot be touched.
cairn_allocator guarded_allocator(void);
// Makes the call with a copy of each argument, result and constant that lies right against such a page.
cairn_status *call_between_guards(cn_arena *arena, cairn_session *session, const cairn_entry *entry,
                                  const cairn_call_frame *frame);
#endif
