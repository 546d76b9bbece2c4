/* The memory in which an expander keeps the text that it has last given. A file's author chose its
 * size, and it may be more than a task can spare. */
#pragma once

#include "common/storage/codec.h"
#include "common/storage/storage.h"

/* For the kinds that libarchive reads, which does not tell. Of xz it is that of the first block. */
int mr_dictionary_size(const struct mr_storage *storage, const struct mr_stored_file *file,
                       enum mr_compression compression, size_t *size, struct mr_error *error);
/* Makes way for a dictionary of which `used` bytes are filled, or refuses the file. */
int mr_dictionary_admit(const char *path, size_t size, uint64_t used, struct mr_error *error);
