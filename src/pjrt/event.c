// Errors and events. Work is over when a call returns, so nearly every event is one of two constants.
#include "pjrt/buffer.h"
#include "support/text.h"
#include <stdlib.h>

struct pjrt_error {
  void *no_methods; // Later versions of PJRT look for a table of them here.
  pjrt_code code;
  const char *message;
  cairn_status *status; // Owns the message. Null in the constant errors.
};

static const pjrt_error out_of_memory = {.code = PJRT_RESOURCE_EXHAUSTED, .message = "out of memory"};
static const pjrt_error interruption = {.code = PJRT_CANCELLED,
                                        .message = "the call that computes this value was interrupted"};

pjrt_error *cn_pjrt_interruption(void) { return (pjrt_error *)&interruption; }

pjrt_error *cn_pjrt_error(cairn_status *status) {
  static const pjrt_code codes[] = {[CAIRN_INVALID_ARGUMENT] = PJRT_INVALID_ARGUMENT,
                                    [CAIRN_UNSUPPORTED] = PJRT_UNIMPLEMENTED,
                                    [CAIRN_OUT_OF_MEMORY] = PJRT_RESOURCE_EXHAUSTED,
                                    [CAIRN_CANCELLED] = PJRT_CANCELLED,
                                    [CAIRN_FAILED] = PJRT_INTERNAL};
  if (!status) return NULL;
  pjrt_error *error = malloc(sizeof *error);
  if (!error) {
    cairn_status_free(status);
    return (pjrt_error *)&out_of_memory;
  }
  *error = (pjrt_error){NULL, codes[cairn_status_code(status)], cairn_status_message(status), status};
  return error;
}

pjrt_error *cn_pjrt_destroy_error(pjrt_query *call) {
  pjrt_error *error = call->subject;
  if (!error || !error->status) return NULL;
  cairn_status_free(error->status);
  free(error);
  return NULL;
}

pjrt_error *cn_pjrt_error_message(pjrt_query *call) {
  call->answer.text = cn_text(((const pjrt_error *)call->subject)->message);
  return NULL;
}

pjrt_error *cn_pjrt_error_code(pjrt_query *call) {
  call->answer.number = (int)((const pjrt_error *)call->subject)->code;
  return NULL;
}

static const pjrt_event succeeded, interrupted;

pjrt_event *cn_pjrt_finished(bool was_interrupted) {
  return (pjrt_event *)(was_interrupted ? &interrupted : &succeeded);
}

pjrt_error *cn_pjrt_destroy_event(pjrt_query *call) {
  const pjrt_event *event = call->subject;
  if (event && event->borrower) cn_buffer_let_go(event->borrower);
  return NULL;
}

pjrt_error *cn_pjrt_event_is_ready(pjrt_query *call) {
  call->answer.flag = !((const pjrt_event *)call->subject)->borrower;
  return NULL;
}

pjrt_error *cn_pjrt_event_error(pjrt_query *call) {
  if (((const pjrt_event *)call->subject)->borrower)
    return cn_pjrt_refuse(CAIRN_UNSUPPORTED, "the release of borrowed memory cannot be awaited");
  return call->subject == &interrupted ? cn_pjrt_interruption() : NULL;
}

pjrt_error *cn_pjrt_listen(pjrt_listen_args *call) {
  pjrt_event *event = call->event;
  if (event->listener.notify) return cn_pjrt_refuse(CAIRN_UNSUPPORTED, "the event has a listener already");
  if (event->borrower)
    event->listener = call->listener;
  else
    call->listener.notify(event == &interrupted ? cn_pjrt_interruption() : NULL, call->listener.self);
  return NULL;
}
