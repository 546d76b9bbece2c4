-- The five analyses of the specs in this folder, as queries that give the same rows:
--
--     mrctl sql -f listings.sql --var phones=phones.txt --var laptops=laptops.txt

CREATE VIEW phones AS FROM read_csv($phones, separator = '#--',
    columns = ['price', 'title', 'spec', 'shop', 'rank', 'date']);
CREATE VIEW laptops AS FROM read_csv($laptops, separator = '#--',
    columns = ['price', 'title', 'spec', 'shop', 'rank', 'date']);

-- phones-by-origin
SELECT CASE WHEN regexp_matches(title, '(?i)华为|HUAWEI|荣耀|HONOR|小米|Xiaomi|红米|Redmi|OPPO|vivo'
        || '|iQOO|真我|realme|魅族|MEIZU|一加|OnePlus|努比亚|nubia|红魔|中兴|ZTE|联想|Lenovo|黑鲨'
        || '|酷派|Coolpad|金立|Gionee|天语|K-Touch|海信|Hisense|麦芒|Hi nova')
    THEN '国产' ELSE '非国产' END AS origin, count(*)
FROM phones GROUP BY origin;

-- laptops-by-gpu
-- Without RTX, the number must stand alone in the spec: 3050U is a processor.
SELECT coalesce(
        'RTX' || nullif(regexp_extract(concat(title, '|', spec), '(?i)RTX[ -]?([34]0[5-9]0)', 1), ''),
        'RTX' || nullif(regexp_extract(spec, '(?i)(?<![0-9a-z])([34]0[5-9]0)(ti)?(?![0-9a-z])', 1), ''),
        '其他') AS gpu, count(*)
FROM laptops GROUP BY gpu;

-- dearest-laptops
SELECT title, price FROM laptops ORDER BY price DESC LIMIT 10;

-- phones-by-ram
-- The surest signs come first: 8GB+256GB, then one size alone. 4G is a network, unless it is
-- called memory.
WITH signs AS (
    SELECT concat(title, '|', spec) AS text,
        regexp_extract(text, '(?i)(?<![0-9.]|骁龙)(4|6|8|12|16) ?(GB?)? ?[+＋] ?(16|32|64|128|256|512|[12] ?T)', 1) AS with_storage,
        regexp_extract(text, '(?i)(?<![0-9.])(6|8|12|16) ?GB?(?![a-z])', 1) AS alone
    FROM phones)
SELECT CASE
        WHEN with_storage <> '' THEN with_storage || 'G'
        WHEN regexp_matches(text, '(?i)(?<![0-9.])[1-3](GB? | ?(GB?)? ?[+＋] ?)(4|8|16) ?G') THEN '其他'
        WHEN regexp_matches(text, '(?i)(?<![0-9.])4 ?G(B| ?(运存|运行|内存|RAM))|(运存|内存)[ :：]?4G') THEN '4G'
        WHEN alone <> '' THEN alone || 'G'
        WHEN regexp_matches(text, '(?i)(?<![0-9.通信动]|[通信动] )4G[ /](32|64|128|256)G') THEN '4G'
        ELSE '其他' END AS ram, count(*)
FROM signs GROUP BY ram;

-- phone-prices-by-brand
-- A phone case names a brand too, and would be its lowest price.
SELECT CASE
        WHEN regexp_matches(title, '(?i)HUAWEI|华为') THEN 'HUAWEI'
        WHEN regexp_matches(title, '(?i)Apple|iPhone|苹果') THEN 'Apple'
        WHEN title ILIKE '%OPPO%' THEN 'OPPO'
        WHEN title ILIKE '%Redmi%' THEN 'Redmi'
        WHEN regexp_matches(title, '(?i)荣耀|HONOR') THEN '荣耀'
        WHEN regexp_matches(title, '(?i)魅族|MEIZU') THEN '魅族'
        WHEN title LIKE '%小米%' THEN '小米'
        WHEN regexp_matches(title, '(?i)三星|SAMSUNG') THEN '三星'
        WHEN title ILIKE '%vivo%' THEN 'vivo'
        WHEN title ILIKE '%realme%' THEN 'realme'
        ELSE '其他' END AS brand, min(price) AS lowest, max(price) AS highest
FROM phones
WHERE NOT regexp_matches(coalesce(title, ''), '(?<![送赠])(手机壳|手机套|保护壳|保护套)')
    AND NOT regexp_matches(coalesce(spec, ''), '^壳|^(手机|保护)[壳套]')
GROUP BY brand;
