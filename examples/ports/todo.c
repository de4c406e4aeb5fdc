/* A to-do list that is kept in ~/.todo, one item on each line. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char **items, path[4096];
static size_t count;

static char *read_line(FILE *file) {
    char *line = NULL;
    size_t size = 0;
    if (getline(&line, &size, file) < 0) return NULL;
    line[strcspn(line, "\n")] = '\0';
    return line;
}

static void append(char *item) {
    items = realloc(items, (count + 1) * sizeof *items);
    items[count++] = item;
}

static void save(void) {
    FILE *file = fopen(path, "w");
    for (size_t i = 0; i < count; i++) fprintf(file, "%s\n", items[i]);
    fclose(file);
}

/* Returns the number of the item that `text` names, from 1, or else 0. */
static size_t item_number(const char *text) {
    char spelled[24];
    size_t number = strtoul(text, NULL, 10);
    snprintf(spelled, sizeof spelled, "%zu", number);
    return number <= count && !strcmp(spelled, text) ? number : 0;
}

int main(void) {
    snprintf(path, sizeof path, "%s/.todo", getenv("HOME"));
    FILE *file = fopen(path, "r");
    for (char *item; file && (item = read_line(file));) append(item);

    for (;;) {
        printf("todo> ");
        fflush(stdout);
        char *command = read_line(stdin);
        if (!command) return 1;
        char *rest = command + strcspn(command, " ");
        if (*rest) *rest++ = '\0';
        size_t number = item_number(rest);

        if (!strcmp(command, "quit")) {
            return 0;
        } else if (!strcmp(command, "list")) {
            if (!count) puts("Nothing to do.");
            for (size_t i = 0; i < count; i++) printf("%zu. %s\n", i + 1, items[i]);
        } else if (!strcmp(command, "add") && *rest) {
            append(rest);
            save();
        } else if (!strcmp(command, "done") && number) {
            printf("Done: %s\n", items[number - 1]);
            memmove(items + number - 1, items + number, (count-- - number) * sizeof *items);
            save();
        } else {
            puts("Try: add TEXT, done NUMBER, list, quit");
        }
    }
}
