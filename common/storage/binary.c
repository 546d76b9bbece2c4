#include "common/storage/binary.h"

#include <strings.h>

#define MAGIC(bytes)                                                                               \
    {                                                                                              \
        bytes, sizeof(bytes) - 1                                                                   \
    }
#define RENAME(format, ending) format " data; give its name the ending " ending
#define UNPACK(format) format "; unpack it first"
#define NO_TEXT(format) format ", not text; leave it out of the input"

static const struct signature {
    struct mr_slice magic;
    const char *what;
    size_t offset;
} signatures[] = {
    {MAGIC("\x1f\x8b\x08"), RENAME("gzip", ".gz")},
    {MAGIC("\x28\xb5\x2f\xfd"), RENAME("zstd", ".zst")},
    {MAGIC("\x50\x2a\x4d\x18"), RENAME("zstd", ".zst")}, /* as pzstd starts it */
    {MAGIC("1AY&SY"), RENAME("bzip2", ".bz2"), 4},
    {MAGIC("\3757zXZ\0"), RENAME("xz", ".xz")},
    {MAGIC("\x04\x22\x4d\x18"), RENAME("LZ4", ".lz4")},
    {MAGIC("\x02\x21\x4c\x18"), RENAME("LZ4", ".lz4")},
    {MAGIC("PK\x03\x04"), "a zip file or a workbook; a zip's name ends in .zip, and a workbook is "
                          "read by SQL and the table jobs, as .xlsx"},
    {MAGIC("PAR1\x15"), "a Parquet file, which SQL and the table jobs read as .parquet, or with "
                        "--from parquet"},
    {MAGIC("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"),
     "an .xls workbook, a locked workbook or another Office file; save it as .xlsx or .csv"},
    {MAGIC("ustar\0"), UNPACK("a tar archive"), 257},
    {MAGIC("ustar  \0"), UNPACK("a tar archive"), 257},
    {MAGIC("7z\xbc\xaf\x27\x1c"), UNPACK("a 7-Zip archive")},
    {MAGIC("Rar!\x1a\x07"), UNPACK("a RAR archive")},
    {MAGIC("\x1f\x9d\x90"), UNPACK("a .Z file")},
    {MAGIC("\x89LZO\0"), UNPACK("LZO data")},
    {MAGIC("LZIP\x01"), UNPACK("lzip data")},
    {MAGIC("\xff\x06\0\0sNaPpY"), UNPACK("Snappy data")},
    {MAGIC("SEQ\x06"), NO_TEXT("a Hadoop SequenceFile")},
    {MAGIC("Obj\x01"), NO_TEXT("an Avro file")},
    {MAGIC("ARROW1\0"), NO_TEXT("an Arrow file")},
    {MAGIC("SQLite format 3\0"), NO_TEXT("an SQLite database")},
    {MAGIC("%PDF-"), NO_TEXT("a PDF document")},
    {MAGIC("\x89PNG\r\n"), NO_TEXT("a PNG image")},
    {MAGIC("\xff\xd8\xff"), NO_TEXT("a JPEG image")},
    {MAGIC("GIF89a"), NO_TEXT("a GIF image")},
    {MAGIC("\177ELF"), NO_TEXT("a program")},
};

static const struct ending {
    const char *suffix, *what;
} endings[] = {
    {".br", UNPACK("Brotli data")},
    {".lzma", UNPACK("LZMA data")},
    {".orc", NO_TEXT("an ORC file")},
    {".snappy", UNPACK("Snappy data")},
};

static bool has_control_bytes(struct mr_slice bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        if ((unsigned char)bytes.data[i] < '\a')
            return true;
    return false;
}

static const char *identify(const char *path, struct mr_slice bytes)
{
    const char *suffix = strrchr(path, '.');
    for (const struct signature *row = signatures; row < signatures + MR_COUNT(signatures); row++)
        if (bytes.size >= row->offset + row->magic.size &&
            memcmp(bytes.data + row->offset, row->magic.data, row->magic.size) == 0)
            return row->what;
    /* A site's log may be named for its domain, so an ending alone is not enough. */
    for (size_t i = 0; i < MR_COUNT(endings) && suffix != NULL; i++)
        if (strcasecmp(suffix, endings[i].suffix) == 0 && has_control_bytes(bytes))
            return endings[i].what;
    return NULL;
}

int mr_refuse_binary(const char *path, struct mr_slice first_bytes, struct mr_error *error)
{
    const char *what = identify(path, first_bytes);
    return what != NULL ? mr_fail(error, MR_ERROR_INPUT, "%s is %s", path, what) : 0;
}
