// What generated code asks of the runtime when its sizes are not known in advance. Each is a custom call on
// indices. Saved executables hold these names.
#ifndef CN_SERVICES_H
#define CN_SERVICES_H

// (argument, dimension) -> size
#define CN_ARGUMENT_SIZE "cairn.argument_size"
// (result, sizes...) -> the address of the caller's memory for it
#define CN_RESULT_MEMORY "cairn.result_memory"
// (factors of the size in bytes...) -> address
#define CN_ALLOCATE "cairn.allocate"
// (address). One that was not allocated is ignored.
#define CN_RELEASE "cairn.release"
// (). Fails if the call has, on any thread.
#define CN_CHECK_CALL "cairn.check_call"
// (values...). Fails, with the attribute `message`, in which {n} stands for value n.
#define CN_FAIL "cairn.fail"
#endif
