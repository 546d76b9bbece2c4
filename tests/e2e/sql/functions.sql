-- Expressions over the table of test_functions.py, in families.

-- name: comparisons
i = 3; i <> n; i < n; n <= f; f > 1; t >= u; t = 'aaa'; u != 'x'; d < s; d >= '2023-05-12';
s > '2021-01-03'; b = true; b < true; i BETWEEN 0 AND n; n NOT BETWEEN -1 AND 1;
i IS DISTINCT FROM 3; t IS NOT DISTINCT FROM u; i IN (1, 3.0); i NOT IN (1, NULL);
u IN ('l', '雷', t); n IN (2.50, i); d IN ('2023-05-12', '2000-01-01'); i::text = 3;
d <= DATE '2023-05-13' - INTERVAL 1 DAY; s - d > INTERVAL 24 HOUR; [i, 1] = [3, 1];

-- name: conditions
NOT b; b AND i > 0; b OR i > 0; b IS TRUE; b IS NOT FALSE; i IS NULL; t IS NOT NULL;
coalesce(i, n, 7); ifnull(t, 'none'); nullif(i, 3); if(b, i, n); greatest(i, n, NULL); least(t, u);
greatest(d, s); CASE WHEN i > 1 THEN n WHEN b THEN f END; CASE i WHEN 0 THEN 0 ELSE 6 / i END;
CASE WHEN i THEN 1 ELSE 0 END;

-- name: arithmetic
i + n; i - n * 2; n * 1.25; -n; +i; n / 7; i / 4 * 4; 1 / 3 + n; (n / 3) / (id / 7); i // 2; i % 3;
n % 0.4; mod(i, -2); f + i; f * f; f / 4; f % 2; -f; i & 5; i | 8; xor(i, 3); ~i; id << 4; i >> 1;
2 ^ i; i::hugeint * 9223372036854775807; floor(id / 3 * 3); 1e3 * n; gcd(i, 6); lcm(i, 6);
factorial(id);

-- name: rounding
round(n); round(n, 2); round(n, -3); round(f); round(f, 2); round(f, -2); round(n / 3, 8);
round_even(n, 0); trunc(n); trunc(n, 1); trunc(f); floor(n); ceil(n); floor(f); ceiling(f); abs(n);
abs(f); sign(n); sign(f);

-- name: mathematics
pow(n, 2); sqrt(abs(n)); cbrt(n); exp(i); ln(id); log(id); log(2, id); log2(id); log10(id); pi();
sin(f); cos(f); tan(i); cot(id); asin(1 / id); acos(1 / id); atan(f); atan2(i, id); sinh(i);
cosh(i); tanh(f); degrees(f); radians(n); isnan(f); isinf(f); isfinite(f); isnan('nan'::double);
'nan'::double > f;

-- name: casts
n::int; f::int; (i / 2)::int; n::decimal(9, 1); f::decimal; (n / 3)::decimal(18, 8); n::double;
b::int; i::boolean; i::text; d::text; s::text; b::text; s::date; d::timestamp; try_cast(t AS int);
date(s); try_cast(n AS tinyint); try_cast(i AS utinyint); try_cast(n AS decimal(4, 3));
try_cast(j AS double); (' ' || i || '.5 ')::int; (d || ' 7:05')::timestamp; s::text::date;
'yes'::boolean; '1e3'::int; try_cast('2023-02-30' AS date); (id || ' days 2 hours')::interval;
'1 year 2 mons 03:04:05.6'::interval;

-- name: text
t || u; t || i; concat(t, i, d); concat_ws('-', t, i, b); concat_ws(u, 'a', 'b'); length(t);
strlen(t); bit_length(u); lower(t); upper(t); substr(t, i); substr(t, i, 2); substr(t, 3, i);
substr(t, -20, 12); substring(t FROM 2 FOR 3); left(t, i); right(t, i); trim(' ' || t || '　');
ltrim(t, 'aH李'); rtrim(t, 'déa'); trim(BOTH 'a' FROM t); lpad(t, 8, u); rpad(t, i, '.');
repeat(u, i); reverse(t); strip_accents(t); reverse(u || 'e' || chr(769));
nfc_normalize('e' || chr(769)); ascii(t); unicode(left(t, i)); chr(id + 20000); t[i]; t[2:i];
t[-3:]; t[:2];

-- name: searches
contains(t, u); starts_with(t, u); ends_with(t, u); strpos(t, u); position('o' IN t); instr(t, '');
replace(t, u, '<>'); replace(t, '', 'x'); translate(t, 'lo雷', '1'); split_part(t, ' ', i);
split_part(t, u, 2); split_part(t, '', 2); string_split(t, u); string_split(u, '');
levenshtein(t, u); contains(repeat(t, 20), repeat(u, 40));

-- name: encodings
md5(t); sha1(t); sha256(t); hex(t); hex(i); bin(id); to_base(id * 1000, 36); to_base(id, 2, 4);
url_encode(t); url_decode(url_encode(t) || '%zz+');
printf('%5d|%-5d|%05d|%+d|%x|%%', i, i, i, i, id * 50); printf('%.2f|%10.1e|%g', f, f, f);
printf('%s and %8s|%.2s', t, d, t); printf('%,d', i * 100000);
format('{} {:>6}|{:*^7}|{:<4}|{{}}', t, i, id, id); format('{1} {0:,.2f}', f, d);

-- name: patterns
t LIKE 'a%'; t LIKE '%o%o%'; t LIKE '__和%'; t LIKE '%_b'; t LIKE '%a_%_b'; t LIKE 'aa%aa';
t LIKE '%o_'; t LIKE '%' || u || '%'; t NOT LIKE '___'; t ILIKE '%ZOÉ'; t LIKE 'a!_b!%%' ESCAPE '!';
t LIKE ''; t LIKE '%%'; t GLOB '[A-Z]*[!S]'; t GLOB '*和Z?é'; t SIMILAR TO 'a+'; t ~ 'H.*';
regexp_matches(t, '\d+'); regexp_matches(t, 'hello', 'i'); regexp_matches(t, u);
regexp_matches(t, '.', 'l'); regexp_full_match(t, 'a|aaa'); regexp_matches(t || chr(10), 'a$');
regexp_extract(t, '(\w+) (\w+)', 2); regexp_extract(t, '[^a-z]+'); regexp_extract_all(t, '[a-z]+');
regexp_extract_all(t, '(l)?o', 1); regexp_replace(t, '(.)(.)', '\2\1');
regexp_replace(t, 'a*', '-', 'g'); regexp_replace(t, '^.', '', 'g');
regexp_split_to_array(t, '[ ,]+');

-- name: parts_of_times
year(d); quarter(d); month(s); day(s); hour(s); minute(s); second(s); millisecond(s);
microsecond(s); hour(d); week(s); isoyear(s); yearweek(s); dayofweek(d); isodow(d); dayofyear(d);
decade(d); century(d); millennium(d); dayname(d); monthname(s); epoch(s); epoch(d); epoch_ms(s);
epoch_us(s); epoch_ns(d); extract(dow FROM d); date_part('years', s); extract(epoch FROM s - d);
extract(day FROM s - d); hour(s - d); month(age(s, d)); year(age(s, d)); epoch(age(s, d));

-- name: reckoning_with_times
d + i; d - i; i + d; d - DATE '2020-01-01'; s - d; d + INTERVAL 1 MONTH; s - INTERVAL 1 YEAR;
-(s - d); s + INTERVAL (i) HOUR; INTERVAL '1 day 2 hours' * i; INTERVAL 1 MONTH * 1.5;
INTERVAL 90 MINUTE / id; (s - d) + INTERVAL 3 MONTH; date_add(d, INTERVAL 2 WEEK); age(s, d);
age(d, s); normalized_interval(age(s, d) * 7);
last_day(d); date_trunc('hour', s); date_trunc('day', s); date_trunc('week', s);
date_trunc('month', d); date_trunc('quarter', s); date_trunc('year', s); date_trunc('decade', d);
date_trunc('second', s); date_diff('hour', d, s); date_diff('day', d, s); date_diff('week', d, s);
date_diff('month', d, s); date_diff('quarter', s, d); date_diff('year', d, s);
date_sub('month', d, s); date_sub('day', d, s); date_sub('year', s, d);
time_bucket(INTERVAL 15 MINUTE, s); time_bucket(INTERVAL 2 WEEK, d);
time_bucket(INTERVAL 5 MONTH, s); time_bucket(INTERVAL 7 HOUR, s, TIMESTAMP '2020-01-01 01:00:00');

-- name: making_times
make_date(2023, id, 28); make_date(i); make_timestamp(2024, 2, 29, id, 5, 1.5);
make_timestamp(i * 1000000); epoch_ms(i * 1000); to_timestamp(n)::timestamp; to_years(i);
to_months(i); to_weeks(i); to_days(i); to_hours(i); to_minutes(i); to_seconds(n);
to_milliseconds(i); to_microseconds(i); (s AT TIME ZONE 'America/New_York')::timestamp;
s AT TIME ZONE 'UTC' AT TIME ZONE 'Asia/Shanghai';
timezone('Europe/Berlin', to_timestamp(id * 5000000)); today() > d;

-- name: times_as_text
strftime(s, '%Y-%m-%d %H:%M:%S.%f'); strftime(d, '%a %A %b %B %y %-d/%-m %j');
strftime('%I%p %-I %g %%', s); strftime(s, '%G-%V-%u %U %W %w'); strftime(s, '%c|%x|%X|%z');
strftime(d, '%Y年'); strptime(strftime(s, '%d/%b/%Y %I:%M %p'), '%d/%b/%Y %I:%M %p');
strptime(d::text, ['%d.%m.%Y', '%Y-%m-%d']); try_strptime(t, '%Y');
try_strptime('2023-2-' || (id + 25), '%Y-%m-%d'); strptime('69 ' || id, '%y %j');
strptime('20230512 1.5', '%Y%m%d %S.%f');
strptime('2023-05-12 08:00 +0530', '%Y-%m-%d %H:%M %z')::timestamp;
strptime('2023-' || id || '-3', '%G-%V-%u'); strptime('friday,  MAY 12 2023', '%A, %B %d %Y');

-- name: nested
[i, NULL, 2]; [t, u]; [d]; {'a': i, 'b': [t]}; ({'a': i, 'b': {'c': t}}).b.c; ({'a': d})['a'];
[5, 6, 7][i]; [5, 6, 7][i:3]; [5, 6, 7][:i]; len([i, i]); list_contains([1, 3], i);
contains([t], 'aaa'); [i] || [n]; list_position([0, 1.0], i); list_concat([i], NULL, [1]);
list_append([1], i); list_prepend(t, ['x']); flatten([[i], [], [2, 3]]); list_sort([10, i, 9]);
list_reverse_sort([10, i, 9]); list_reverse([t, u]); list_sort(list_distinct([1, i, 1]));
list_unique([1, i]); list_count([1, i]); list_min([2, i]); list_max([t, u]); list_sum([i, n]);
list_avg([i, 2]); array_to_string([t, u], '/'); range(i); range(5, i, -2); generate_series(1, i, 4);
generate_series(d, d + 62, INTERVAL 1 MONTH)[3];

-- name: json
j -> 'a'; j ->> 'b'; j ->> 1; j ->> '$'; json_extract(j, '$.a[#-1]'); json_extract(j, '$.a.c');
json_extract_string(j, '$.a.c'); json_extract_string(j, '/a/0'); j -> '$."a"' ->> 0;
json_exists(j, '$.b'); json_type(j); json_type(j, '$.a[0]'); json_array_length(j);
json_array_length(j, '$.a'); json_keys(j); json_valid(j); json_valid(t); json_valid(j || ']');
json(j); to_json(t); to_json({'k': [d]});
