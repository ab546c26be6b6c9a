// Names what a picture shows, with a network that `cairn compile` saved. It links only the runtime.
#include <cairn/executable.h>
#include <stb_image.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 224, COLOURS = 3, GUESSES = 3 };
static uint8_t image[SIDE][SIDE][COLOURS];

static void check(cairn_status *status) {
  if (!status) return;
  fprintf(stderr, "%s\n", cairn_status_message(status));
  exit(EXIT_FAILURE);
}

// Fills `image` with the picture's central square. Each pixel is the mean of those that it covers.
static void read_picture(const char *path) {
  int width, height;
  uint8_t *pixels = stbi_load(path, &width, &height, NULL, COLOURS);
  if (!pixels) check(cairn_status_create(CAIRN_INVALID_ARGUMENT, "cannot read the picture"));
  long side = width < height ? width : height, span = (side + SIDE - 1) / SIDE;
  for (int y = 0; y < SIDE; y++)
    for (int x = 0; x < SIDE; x++)
      for (int colour = 0; colour < COLOURS; colour++) {
        long top = (height - side) / 2 + y * side / SIDE, left = (width - side) / 2 + x * side / SIDE,
             sum = 0;
        for (long i = 0; i < span * span; i++)
          sum += pixels[((top + i / span) * width + left + i % span) * COLOURS + colour];
        image[y][x][colour] = (uint8_t)(sum / (span * span));
      }
  stbi_image_free(pixels);
}

static void print_guess(const char *labels_path, int class, float probability) {
  char label[256];
  FILE *labels = fopen(labels_path, "r");
  for (int line = 0; line <= class; line++)
    if (!labels || !fgets(label, sizeof label, labels))
      check(cairn_status_create(CAIRN_INVALID_ARGUMENT, "cannot read the labels"));
  fclose(labels);
  printf("%5.1f%% %s", 100 * probability, label);
}

int main(int argc, char **argv) {
  if (argc != 4) check(cairn_status_create(CAIRN_INVALID_ARGUMENT, "usage: classify MODEL LABELS PICTURE"));
  read_picture(argv[3]);

  cairn_program *program;
  cairn_session *session;
  const cairn_entry *entry;
  check(cairn_program_load(argv[1], NULL, &program));
  check(cairn_program_find_entry(program, "main", &entry));
  check(cairn_session_create(NULL, &session));

  float probabilities[GUESSES];
  int32_t classes[GUESSES];
  cairn_tensor argument = {{CAIRN_UI8, 3, (const int64_t[]){SIDE, SIDE, COLOURS}}, image};
  cairn_tensor results[] = {{{CAIRN_F32, 1, (const int64_t[]){GUESSES}}, probabilities},
                            {{CAIRN_I32, 1, (const int64_t[]){GUESSES}}, classes}};
  cairn_call_frame frame = {
      .arguments = &argument, .argument_count = 1, .results = results, .result_count = 2};
  check(cairn_call(session, entry, &frame));
  for (int i = 0; i < GUESSES; i++) print_guess(argv[2], classes[i], probabilities[i]);

  cairn_session_free(session);
  cairn_program_free(program);
  return EXIT_SUCCESS;
}
