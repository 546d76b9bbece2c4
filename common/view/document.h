/* One HTML document that needs no other file: the cluster's page, or a report. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"

/* The build makes these from files/: Chart.js, our drawing code, and the report's own script. */
extern const char mr_chart_library[], mr_view_script[], mr_report_script[];

struct mr_document {
    const char *title;    /* any bytes */
    const char *body;     /* markup */
    struct mr_slice data; /* for the script, in the element #data; from mr_json_append */
    const char *script;   /* runs after the drawing code; with NULL, the document has no script */
    bool calls_home;      /* the script may ask the server that it came from */
};

/* The policy, which is also in the document, lets only its own style and scripts take effect. */
int mr_document_write(struct mr_arena *arena, const struct mr_document *document,
                      struct mr_slice *html, const char **policy, struct mr_error *error);
/* Whether the file is a document that minimr wrote. */
bool mr_document_is_ours(const char *path);
