/* Folders of inputs. An input that is added is named by its content, so adding it twice is safe. */
#pragma once

#include "runner/base/path.h"

enum {
    CORPUS_MAX_INPUT = 1 << 20 /* the most that AFL++ takes */
};

#define CORPUS_INPUT BUFFER_WITH_LIMIT(CORPUS_MAX_INPUT)

/* The files in a folder and under it, sorted, less hidden ones. A missing folder has none. */
struct strings corpus_list(struct arena *arena, const char *folder);

int corpus_add(const char *folder, const struct buffer *input);

/* Adds each of the files. One that is too large is skipped and counted. */
int corpus_add_files(const char *folder, struct strings files, size_t *too_large);

/* Removes every file with this content. Returns whether there was one. */
bool corpus_remove(const char *folder, const struct buffer *input);

/* Makes the folder hold the content of these files and no more. It adds before it removes. */
int corpus_replace(const char *folder, struct strings files);

/* Removes a folder that the campaign made, and all in it. Links are not followed. */
void corpus_delete_tree(const char *folder);
