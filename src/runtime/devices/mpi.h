// The part of Open MPI's binary interface that Cairn uses. It is loaded by name, so neither building Cairn
// nor running it on one machine needs MPI.
#ifndef CN_MPI_H
#define CN_MPI_H
#include "support/status.h"

typedef struct mpi_object *mpi_handle;

typedef struct mpi_status {
  int source, tag, error, is_cancelled;
  size_t bytes;
} mpi_status;

enum { MPI_ANY_TAG = -1, MPI_TAG_UB = 0, MPI_THREAD_SERIALIZED = 2 };

// Each function returns zero for success.
typedef struct cn_mpi {
  mpi_handle world, byte, errors_return;
  int (*is_started)(int *out_flag);
  int (*is_finished)(int *out_flag);
  int (*is_main_thread)(int *out_flag);
  int (*thread_level)(int *out_level);
  int (*start)(int *argc, char ***argv, int wanted, int *out_provided);
  int (*finish)(void);
  int (*duplicate)(mpi_handle group, mpi_handle *out_group);
  int (*set_error_handler)(mpi_handle group, mpi_handle handler);
  int (*attribute)(mpi_handle group, int key, int **out_value, int *out_is_there);
  int (*rank)(mpi_handle group, int *out_rank);
  int (*size)(mpi_handle group, int *out_size);
  int (*send)(const void *data, int count, mpi_handle type, int target, int tag, mpi_handle group,
              mpi_handle *out_request);
  int (*receive)(void *data, int count, mpi_handle type, int source, int tag, mpi_handle group,
                 mpi_handle *out_request);
  int (*test)(mpi_handle *request, int *out_is_done, mpi_status *out_status);
  int (*cancel)(mpi_handle *request);
  int (*probe)(int source, int tag, mpi_handle group, int *out_is_there, mpi_status *out_status);
} cn_mpi;

cairn_status *cn_mpi_load(cn_mpi *out_mpi);
#endif
