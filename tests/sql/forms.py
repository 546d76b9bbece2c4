"""What random terms are made of, by the letter of their type. {i} is any term of type i.

Only forms that mean the same here and in DuckDB are listed, and none can fail. In «A|B», we are
given A and DuckDB is given B, which spells out how we break ties.
"""


def forms(text: str) -> list[str]:
    return [form.strip() for form in text.split(";") if form.strip()]


LITERALS = {
    "i": forms("0; 1; 1; 2; 3; 5; (-1); 100"),
    "n": forms("0.00; 0.50; 1.00; 1.50; 0.01; (-0.50); 2.00"),
    "f": forms("0::double; 0.25::double; 1::double; (-2)::double"),
    "t": forms("'a'; 'ab'; 'b'; ''; '李雷'; 'a b'; 'longer than sixteen bytes'"),
    "b": forms("true; false"),
    "d": forms("DATE '2024-02-27'; DATE '2024-02-29'; DATE '2024-03-01'"),
    "s": forms("TIMESTAMP '2024-02-27 12:00:00'; TIMESTAMP '2024-02-28 00:00:00'"),
    "v": forms("INTERVAL 1 DAY; INTERVAL 24 HOUR; INTERVAL 12 HOUR; INTERVAL 2 DAY"),
}

# {x} is of the type that is wanted.
OF_ANY_TYPE = forms("""
    coalesce({x}, {x}); nullif({x}, {x}); CASE WHEN {b} THEN {x} ELSE {x} END;
    CASE WHEN {b} THEN {x} WHEN {b} THEN {x} END; CASE {i} WHEN {i} THEN {x} ELSE {x} END
""")
# Not for intervals: DuckDB's greatest of 1 day and 48 hours is 1 day.
EXTREMES = forms("greatest({x}, {x}); least({x}, {x})")

# Every {x} of a form has one type, which may be any.
COMPARISONS = forms("""
    ({x} = {x}); ({x} = {x}); ({x} <> {x}); ({x} < {x}); ({x} <= {x}); ({x} > {x}); ({x} >= {x});
    ({x} IS NULL); ({x} IS NOT NULL); ({x} IS DISTINCT FROM {x}); ({x} IS NOT DISTINCT FROM {x});
    ({x} BETWEEN {x} AND {x}); ({x} NOT BETWEEN {x} AND {x}); ({x} IN ({x}, {x}, {x}));
    ({x} NOT IN ({x}, {x}))
""")

FUNCTIONS = {
    "i": forms("""
        ({i} + {i}); ({i} - {i}); ({i} * ({i} % 7)); (- {i}); ({i} % 3); ({i} // 2); abs({i});
        ({i} % nullif({i}, 0)); sign({n}); length({t}); strpos({t}, {t}); year({d}); month({d});
        day({s}); hour({s}); isodow({d}); week({d}); ({d} - {d}); date_diff('month', {d}, {d});
        date_diff('hour', {s}, {s}); {b}::int; {n}::bigint; floor({n})::bigint; ({i} & 6);
        try_cast({i}::text AS bigint); len(string_split({t}, ' ')); [{i}, {i}][({i} % 3)::int]
    """),
    # All have two places: DuckDB rounds to the places of an alternative that has 38 digits.
    "n": forms("""
        ({n} + {n}); ({n} - {i}); ({n} * ({i} % 7)); round({n} * 0.35, 2); (- {n}); abs({n});
        round({n}, 1)::decimal(18, 2); trunc({n})::decimal(18, 2); ceil({n})::decimal(18, 2);
        ({n} % 0.4); ({i}::bigint * 0.50); {n}::decimal(18, 1)::decimal(18, 2)
    """),
    "f": forms("""
        ({f} + {f}); ({f} - {i}); ({f} * ({i} % 5)); ({f} / 2); (- {f}); abs({f}); floor({f});
        round({f}); {i}::double; epoch({v})
    """),
    "t": forms("""
        ({t} || {t}); concat({t}, {i}); concat_ws('-', {t}, {t}); upper({t}); lower({t});
        substr({t}, 2); substr({t}, 1, ({i} % 4 + 4)::int); left({t}, 1); right({t}, 2);
        replace({t}, 'a', {t}); trim({t}, 'a'); reverse({t}); lpad({t}, 4, '*');
        split_part({t}, ' ', 2); regexp_replace({t}, '[a-b]', '_', 'g'); {i}::text; {b}::text;
        {d}::text; {s}::text; strftime({d}, '%Y-%m'); dayname({d}); regexp_extract({t}, '[a-z]+')
    """),
    "b": forms("""
        ({b} AND {b}); ({b} AND {b}); ({b} OR {b}); ({b} OR {b}); (NOT {b}); (NOT {b});
        ({b} IS TRUE); ({b} IS NOT FALSE); ({i} = {n}); ({i} < {f}); ({d} <= {s}); ({d} = {s});
        ({t} LIKE 'a%'); ({t} NOT LIKE '%b%'); ({t} ILIKE '_'); contains({t}, {t});
        starts_with({t}, {t}); regexp_matches({t}, '^[a-z]+$'); ({i} IN (0, 1, 2, 5, 8, 13, NULL));
        ({t} NOT IN ('a', 'b', 'Zoé')); (year({d}) = 2024)
    """),
    "d": forms("""
        ({d} + ({i} % 40)::int); ({d} - 1); {s}::date; date_trunc('month', {d})::date;
        last_day({d}); ({d} + INTERVAL 1 YEAR)::date
    """),
    "s": forms("""
        ({s} + {v}); ({d} - {v}); ({s} + INTERVAL 1 MONTH); {d}::timestamp;
        date_trunc('hour', {s})::timestamp; date_trunc('week', {s})::timestamp
    """),
    # None is negative: DuckDB's order of those whose fields differ in sign is not their length's.
    "v": forms("""
        to_days(abs({i} % 4)::int); to_hours(abs({i} % 5)::int * 12); ({v} + {v}); ({v} * 2)
    """),
    "q": forms("""
        ({n} / nullif({i}, 0)); ({i} / 7); ({f} / 3); sqrt(abs({n})); ln(abs({i}) + 1);
        ({i} / nullif({n}, 0) + {n})
    """),
}

AGGREGATES_OF_ANY_TYPE = forms("min({x}); max({x})")
AGGREGATES = {
    "i": forms("""
        count(*); count(*); count({x}); count(DISTINCT {x}); sum({i}); sum({i});
        sum(DISTINCT {i}); quantile_disc({i}, 0.3)
    """),
    "n": forms("sum({n}); sum(DISTINCT {n}); quantile_disc({n}, 0.5)"),
    "f": forms("sum({f}); median({f}); median({i}); quantile_cont({i}, 0.25)"),
    "b": forms("bool_and({b}); bool_or({b})"),
    "q": forms("""
        avg({i}); avg({n}); avg({f}); avg(DISTINCT {i}); stddev_samp({i} % 999); var_pop({n} % 999);
        stddev_pop({i} % 999); var_samp({i} % 999)
    """),
}
# {a} and {k} are each one term, used twice. Not for windows, where the frame gives the order.
ORDERED_AGGREGATES = forms("""
    any_value({a}«| ORDER BY {a}»); first({a} ORDER BY {k} DESC, {a});
    last({a} ORDER BY {k} NULLS FIRST, {a})
""")
CONCATENATIONS = forms("""
    string_agg({a}, '/'«| ORDER BY {a}»); string_agg({a}, '' ORDER BY {k} DESC, {a});
    string_agg(DISTINCT {a}, ',' ORDER BY {a})
""")
# DuckDB's result depends on the order in which it meets the rows.
OPEN_AGGREGATES = forms("mode({x}); arg_min({x}, {i}); arg_max({x}, {t}); first({x}); last({x})")

# Peers get one value from the first, and may get different ones from the rest.
RANKS = {"i": forms("rank(); dense_rank()"), "q": forms("percent_rank(); cume_dist()")}
NUMBERINGS = forms("row_number(); row_number(); ntile(3)")
NEIGHBOURS = forms("lag({x}); lead({x}); lag({x}, 2); lead({x}, 1, {x}); lag({x} IGNORE NULLS)")
PICKS = forms("first_value({x}); last_value({x}); nth_value({x}, 2); last_value({x} IGNORE NULLS)")
