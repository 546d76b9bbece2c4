common_sources = files(
  'base/buffer.c',
  'base/counters.c',
  'base/cpus.c',
  'base/error.c',
  'base/file.c',
  'base/heap.c',
  'base/library.c',
  'base/log.c',
  'base/memory.c',
  'base/private_folder.c',
  'base/process.c',
  'base/schema_pack.c',
  'base/schema_unpack.c',
  'base/stash.c',
  'config/flags.c',
  'config/format.c',
  'config/node.c',
  'config/setting.c',
  'config/spec.c',
  'config/yaml.c',
  'storage/codec.c',
  'storage/disk_input.c',
  'storage/disk_output.c',
  'storage/manifest.c',
  'storage/s3/account.c',
  'storage/s3/http.c',
  'storage/s3/input.c',
  'storage/s3/object.c',
  'storage/s3/output.c',
  'storage/s3/request.c',
  'storage/s3/signature.c',
  'storage/s3/upload.c',
  'storage/s3/writer.c',
  'storage/s3/xml.c',
  'storage/schemas.c',
  'storage/shipment.c',
  'storage/sink.c',
  'storage/source.c',
  'storage/storage.c',
  'table/condition.c',
  'format/text/detect.c',
  'table/formula_compile.c',
  'table/formula_evaluate.c',
  'format/text/header.c',
  'table/request.c',
  'table/reader.c',
  'format/text/sample.c',
  'format/text/splitter.c',
  'format/text/line_buffer.c',
  'text/decoder.c',
  'text/matcher.c',
  'text/pattern.c',
  'text/sieve.c',
  'text/utf8.c',
  'value/date.c',
  'value/decimal.c',
  'value/key.c',
  'value/number_text.c',
  'view/document.c',
  'view/json_text.c',
  'view/leaders.c',
  'view/preview.c',
  'view/provenance.c',
)

if not import('fs').is_file(get_option('chart_js'))
  error('Chart.js is not at @0@: install libjs-chart.js, or set -Dchart_js'.format(get_option('chart_js')))
endif

# Each entry becomes a C string of that name, which holds its files.
embed = find_program('view/embed')
embedded = {
  'mr_chart_library': files('view/files/chart.js.LICENSE', get_option('chart_js')),
  'mr_report_script': files('view/files/report.js'),
  'mr_view_script': files(
    'view/files/dom.js',
    'view/files/values.js',
    'view/files/table.js',
    'view/files/choice.js',
    'view/files/charts.js',
    'view/files/result.js',
  ),
  'mr_view_style': files('view/files/style.css'),
}
foreach name, parts : embedded
  common_sources += custom_target(input: parts, output: name + '.c', command: [embed, name, '@INPUT@'], capture: true)
endforeach

common_needs = [
  dependency('expat'),
  dependency('jansson'),
  dependency('libcrypto'),
  # Only its headers: storage/s3/http.c loads it on first use.
  dependency('libcurl').partial_dependency(compile_args: true, includes: true),
  meson.get_compiler('c').find_library('dl', required: false),
  dependency('libpcre2-8'),
  dependency('libzstd'),
  dependency('msgpack-c', 'msgpack'),
  dependency('yaml-0.1'),
  dependency('zlib'),
]
common = declare_dependency(
  link_with: static_library('common', common_sources, include_directories: root, dependencies: common_needs),
  include_directories: root,
  dependencies: common_needs,
)
