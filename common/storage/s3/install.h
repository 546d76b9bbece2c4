/* Makes files appear below an output, through uploads that whoever takes over the claim aborts. */
#pragma once

#include "common/storage/s3/claim.h"

struct mr_s3_new_file {
    const char *path, *writer;
    uint64_t size;
    /* Its content is one of these, unless it is empty. */
    const char *upload; /* the id of one that lacks only its completion */
    const char *source; /* an object of the same bucket */
    const char *bytes;
};

typedef MR_LIST(struct mr_s3_new_file) mr_s3_new_files;

/* The last file appears once all the others have. It can be repeated after any failure. */
int mr_s3_install(struct mr_s3_claim *claim, mr_s3_new_files files, struct mr_error *error);
