// Making the client, and what JAX asks about its devices.
#include "pjrt/devices.h"
#include "support/limits.h"
#include "support/text.h"
#include <stdio.h>
#include <stdlib.h>

static cairn_status *read_device_count(size_t *out_count) {
  const char *setting = getenv("CAIRN_NUM_DEVICES");
  *out_count = 1;
  if (!setting || !*setting) return NULL;
  char *end;
  long count = strtol(setting, &end, 10);
  *out_count = (size_t)count;
  if (!*end && count >= 1 && count <= CN_MAX_DEVICES) return NULL;
  return cn_error(CAIRN_INVALID_ARGUMENT, "CAIRN_NUM_DEVICES is '%s', but must be a number from 1 to %d",
                  setting, CN_MAX_DEVICES);
}

static int64_t integer_option(pjrt_list options, const char *name) {
  const pjrt_named_value *items = options.items;
  for (size_t i = 0; i < options.count; i++)
    if (items[i].kind == PJRT_INTEGER && cn_text_is(items[i].name, name))
      return (intptr_t)items[i].value.items;
  return 0;
}

// jax.distributed says how many processes there are, and which this one is.
static cairn_status *join_processes(pjrt_client *client, int64_t count, int64_t process) {
  if (client->count > 1)
    return cn_error(CAIRN_UNSUPPORTED,
                    "with several processes each is one device, so CAIRN_NUM_DEVICES must be 1");
  CN_TRY(cn_process_join_world(&client->world));
  int rank = cairn_world_rank(client->world), size = cairn_world_size(client->world);
  if (size != count || rank != process)
    return cn_error(CAIRN_INVALID_ARGUMENT,
                    "jax.distributed makes this process %lld of %lld, but it is MPI's rank %d of %d; start "
                    "them with mpirun",
                    (long long)process, (long long)count, rank, size);
  *client = (pjrt_client){.world = client->world, rank, (size_t)size, (size_t)rank, 1};
  return NULL;
}

// One block holds the client, its devices and their list.
static cairn_status *create_client(pjrt_list options, const pjrt_client **out_client) {
  CN_TRY(cn_choose_jax_device());
  pjrt_client plan = {0};
  CN_TRY(read_device_count(&plan.count));
  plan.local_count = plan.count;
  int64_t processes = integer_option(options, "num_nodes");
  if (processes > 1) CN_TRY(join_processes(&plan, processes, integer_option(options, "node_id")));
  pjrt_client *client = malloc(sizeof plan + plan.count * (sizeof(pjrt_device) + sizeof(pjrt_device *)));
  if (!client) return cn_out_of_memory();
  pjrt_device *devices = (pjrt_device *)(client + 1);
  plan.devices = (const pjrt_device **)(devices + plan.count);
  for (int id = 0; id < (int)plan.count; id++) {
    int process = plan.world ? id : 0;
    devices[id] = (pjrt_device){NULL, id, process, process == plan.process, &devices[id]};
    snprintf(devices[id].label, sizeof devices->label, "cairn:%d", id);
    snprintf(devices[id].text, sizeof devices->text, "CairnDevice(id=%d)", id);
    plan.devices[id] = &devices[id];
  }
  *client = plan;
  *out_client = client;
  return NULL;
}

pjrt_error *cn_pjrt_create_client(pjrt_create_client_args *call) {
  return cn_pjrt_error(create_client(call->options, &call->out_client));
}

pjrt_error *cn_pjrt_destroy_client(pjrt_query *call) {
  free(call->subject);
  return NULL;
}

static const pjrt_client *client_of(const pjrt_query *call) { return call->subject; }
static const pjrt_device *device_of(const pjrt_query *call) { return call->subject; }

CN_PJRT_ANSWER(client_process, number, client_of(call)->process)
CN_PJRT_ANSWER(devices, list, (pjrt_list){(const void *)client_of(call)->devices, client_of(call)->count})
CN_PJRT_ANSWER(local_devices, list,
               (pjrt_list){(const void *)(client_of(call)->devices + client_of(call)->first_local),
                           client_of(call)->local_count})
CN_PJRT_ANSWER(device_id, number, device_of(call)->id)
CN_PJRT_ANSWER(device_process, number, device_of(call)->process)
CN_PJRT_ANSWER(device_is_local, flag, device_of(call)->is_local)
CN_PJRT_ANSWER(device_label, text, cn_text(device_of(call)->label))
CN_PJRT_ANSWER(device_text, text, cn_text(device_of(call)->text))
CN_PJRT_ANSWER(device_itself, object, device_of(call))
CN_PJRT_ANSWER(list_device_itself, list, (pjrt_list){(const void *)&device_of(call)->itself, 1})

pjrt_error *cn_pjrt_find_device(pjrt_find_device_args *call) {
  if (call->id < 0 || (size_t)call->id >= call->client->count)
    return cn_pjrt_error(cn_error(CAIRN_INVALID_ARGUMENT, "Cairn has no device %d", call->id));
  call->out_device = call->client->devices[call->id];
  return NULL;
}

pjrt_error *cn_pjrt_assign_devices(pjrt_assign_devices_args *call) {
  size_t count = (size_t)call->replicas * (size_t)call->partitions;
  if (count > call->client->count || count > call->count)
    return cn_pjrt_error(cn_error(CAIRN_INVALID_ARGUMENT,
                                  "%zu devices are needed, but Cairn has %zu; set CAIRN_NUM_DEVICES", count,
                                  call->client->count));
  for (size_t i = 0; i < count; i++) call->out_ids[i] = (int)i;
  return NULL;
}
