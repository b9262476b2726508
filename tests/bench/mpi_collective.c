// Times one collective of floats, out of place, by the host engine's method, and prints the slowest rank's busbw in
// GB/s. Usage: mpirun -n RANKS mpi_collective NAME BYTES
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { warmup = 3, most_iterations = 20 };
static const double budget_seconds = 0.5;

enum collective { all_reduce, all_gather, reduce_scatter, alltoall, sendrecv, unknown };
static const char* const names[] = {"all_reduce", "all_gather", "reduce_scatter", "alltoall", "sendrecv"};

struct job {
  enum collective collective;
  int rank;
  int ranks;
  int count;  // of the larger buffer
  float* input;
  float* output;
};

static void run_once(const struct job* job) {
  const int block = job->count / job->ranks;
  switch (job->collective) {
    case all_reduce:
      MPI_Allreduce(job->input, job->output, job->count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
      break;
    case all_gather:
      MPI_Allgather(job->input, block, MPI_FLOAT, job->output, block, MPI_FLOAT, MPI_COMM_WORLD);
      break;
    case reduce_scatter:
      MPI_Reduce_scatter_block(job->input, job->output, block, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
      break;
    case alltoall:
      MPI_Alltoall(job->input, block, MPI_FLOAT, job->output, block, MPI_FLOAT, MPI_COMM_WORLD);
      break;
    default:
      MPI_Sendrecv(job->input, job->count, MPI_FLOAT, (job->rank + 1) % job->ranks, 0, job->output, job->count,
                   MPI_FLOAT, (job->rank + job->ranks - 1) % job->ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
}

// Rank r's input holds r + 1 everywhere.
static int expected_at(const struct job* job, int index) {
  if (job->collective == all_reduce || job->collective == reduce_scatter) return job->ranks * (job->ranks + 1) / 2;
  if (job->collective == sendrecv) return (job->rank + job->ranks - 1) % job->ranks + 1;
  return index / (job->count / job->ranks) + 1;
}

static double slowest_seconds(const struct job* job, int iterations) {
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  for (int done = 0; done < iterations; ++done) run_once(job);
  double seconds = (MPI_Wtime() - start) / iterations;
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return seconds;
}

static void require(int holds, const char* failure) {
  if (holds) return;
  fprintf(stderr, "mpi_collective: %s\n", failure);
  MPI_Abort(MPI_COMM_WORLD, 1);
  exit(1);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  require(argc == 3, "give the collective's name, and the size in bytes");
  const size_t bytes = strtoul(argv[2], NULL, 10);
  struct job job = {.count = (int)(bytes / sizeof(float)), .input = malloc(bytes), .output = malloc(bytes)};
  while (job.collective != unknown && strcmp(argv[1], names[job.collective]) != 0) ++job.collective;
  MPI_Comm_rank(MPI_COMM_WORLD, &job.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &job.ranks);
  require(job.collective != unknown, "unknown collective");
  require(job.count > 0 && job.count % job.ranks == 0, "the size must split into equal blocks");
  require(job.input != NULL && job.output != NULL, "out of memory");
  for (int index = 0; index < job.count; ++index) job.input[index] = (float)(job.rank + 1);

  slowest_seconds(&job, warmup);
  const double affordable = 1 + budget_seconds / slowest_seconds(&job, 1);
  const double seconds = slowest_seconds(&job, affordable < most_iterations ? (int)affordable : most_iterations);

  const int results = job.collective == reduce_scatter ? job.count / job.ranks : job.count;
  for (int index = 0; index < results; ++index)
    require(job.output[index] == (float)expected_at(&job, index), "a value is wrong");
  const double others = (job.ranks - 1.0) / job.ranks;
  const double bus_factor = job.collective == sendrecv ? 1 : job.collective == all_reduce ? 2 * others : others;
  if (job.rank == 0) printf("%f\n", (double)bytes / seconds / 1e9 * bus_factor);
  free(job.input);
  free(job.output);
  MPI_Finalize();
  return 0;
}
