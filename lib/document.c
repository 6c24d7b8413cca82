#include "lib/document.h"

#include "lib/io.h"
#include "lib/text.h"

static int refuse_unreadable(const char *name, int error, struct problem *problem)
{
    if (error == -EMSGSIZE)
        return problem_set(problem, error, "%s: larger than the limit of %d MiB", name,
                           DOCUMENT_MAX_BYTES >> 20);
    return problem_system(problem, error, "%s", name);
}

int document_parse(struct document *document, const char *name, const void *bytes, size_t size,
                   const struct field *fields, struct problem *problem)
{
    AUTO_DOCUMENT struct document parsed = {.name = strdup(name),
                                            .text = BUFFER_WITH_LIMIT(DOCUMENT_MAX_BYTES)};
    struct json_fault fault = {0};

    int result = parsed.name ? text_append_saved(&parsed.text, bytes, size) : -ENOMEM;
    if (result == 0)
        result = json_parse(buffer_text(&parsed.text), parsed.text.size, DOCUMENT_MAX_VALUES,
                            &parsed.root, &fault);
    if (result == -EINVAL)
        return document_refuse_at(&parsed, fault.offset, problem,
                                  parsed.text.size ? fault.cause : "the file is empty");
    if (result < 0)
        return refuse_unreadable(name, result, problem);
    if (fields && document_check(&parsed, parsed.root, fields, problem) < 0)
        return -EINVAL;
    *document = parsed;
    parsed = (struct document){0};
    return 0;
}

int document_load(struct document *document, const char *path, const struct field *fields,
                  struct problem *problem)
{
    AUTO_BUFFER struct buffer bytes = BUFFER_WITH_LIMIT(DOCUMENT_MAX_BYTES);

    int result = io_read_file(path, &bytes);
    if (result < 0)
        return refuse_unreadable(path, result, problem);
    return document_parse(document, path, buffer_text(&bytes), bytes.size, fields, problem);
}

void document_release(struct document *document)
{
    free_and_clear(&document->name);
    buffer_release(&document->text);
    json_release(&document->root);
}
