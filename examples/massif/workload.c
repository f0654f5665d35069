// The program behind the fixtures. It indexes words, and never frees its cache.
#include <stdlib.h>
#include <string.h>

static char *copy_word(size_t length) { return memset(malloc(length), 'x', length); }

static void load_words(char **words, int count) {
  for (int i = 0; i < count; i++) words[i] = copy_word(48);
}

static void fill_cache(int count) {
  for (int i = 0; i < count; i++) copy_word(1024);
}

static int *build_index(int count) { return calloc(count, 64 * sizeof(int)); }

int main(void) {
  enum { WORDS = 1000 };
  char **words = malloc(WORDS * sizeof *words);
  char *settings = malloc(100);
  load_words(words, WORDS);
  fill_cache(100);
  int *index = build_index(WORDS);
  free(index);
  for (int i = 0; i < WORDS; i++) free(words[i]);
  free(words);
  free(settings);
  return 0;
}
