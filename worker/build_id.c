#include "worker/build_id.h"

#include <link.h>

static size_t round_up(size_t size, size_t alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

/* A note is a header, its owner's name and its content, each of the last two padded. */
static struct mr_slice find_in_notes(struct mr_slice notes, size_t alignment)
{
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= notes.size;) {
        const ElfW(Nhdr) *note = (const void *)(notes.data + at);
        size_t content = round_up(at + sizeof *note + note->n_namesz, alignment);
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof ELF_NOTE_GNU &&
            strcmp((const char *)(note + 1), ELF_NOTE_GNU) == 0)
            return (struct mr_slice){notes.data + content, note->n_descsz};
        at = round_up(content + note->n_descsz, alignment);
    }
    return MR_EMPTY;
}

/* The first object is the program, so the walk ends there. */
static int look_in_program(struct dl_phdr_info *program, size_t size, void *found)
{
    struct mr_slice *digest = found;
    for (size_t i = 0; i < program->dlpi_phnum && digest->size == 0; i++) {
        const ElfW(Phdr) *segment = &program->dlpi_phdr[i];
        if (segment->p_type != PT_NOTE)
            continue;
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers */
        const char *notes = (const char *)(program->dlpi_addr + segment->p_vaddr);
        *digest =
            find_in_notes((struct mr_slice){notes, segment->p_memsz}, MR_MAX(segment->p_align, 4));
    }
    return 1;
}

int mr_build_id(struct mr_arena *arena, const char **id, struct mr_error *error)
{
    struct mr_slice digest = MR_EMPTY;
    struct mr_buffer hex = {0};
    (void)dl_iterate_phdr(look_in_program, &digest); /* returns what we do */
    if (digest.size == 0)
        return mr_fail(error, MR_ERROR_SYSTEM,
                       "this program has no build id; link it with -Wl,--build-id");
    for (size_t i = 0; i < digest.size; i++)
        mr_buffer_format(&hex, "%02x", (unsigned char)digest.data[i]);
    *id = mr_buffer_finish(&hex, arena);
    return 0;
}
