/* One task makes the filter from the complete side of a join. It goes down the other side as far as
 * the keys can be followed, also across the equalities of other joins. It stops above a risky
 * expression, which must see the same rows whether or not there is a filter. */
#include "jobs/operators/join/bloom.h"

#include "jobs/sql/rewrite/estimate.h"
#include "jobs/sql/rewrite/rewrite.h"
#include "jobs/sql/stages/fragment.h"

#define FILTER_SIZE_MAX (8 * MR_MIB)
#define ROWS_MIN 50000 /* fewer are not worth a stage */

struct place {
    struct mr_relation *relation; /* above which it goes */
    mr_column_ids keys;
};

struct search {
    struct mr_cutter *cutter;
    double rows_min;
    MR_LIST(struct place) places;
};

/* `saves_work`: rows that are dropped here would else be moved, joined or grouped. */
static void descend(struct search *search, struct mr_relation *relation, mr_column_ids keys,
                    bool saves_work);

/* The columns of that input that equal `keys`. None if there is one that it has nothing for. */
static mr_column_ids keys_in_side(struct mr_arena *arena, const struct mr_relation *join,
                                  size_t side, mr_column_ids keys)
{
    enum mr_join_kind kind = join->join.kind;
    bool may_name_own = side == 0 || kind == MR_INNER_JOIN;
    bool may_follow_keys = side == 1 || kind == MR_INNER_JOIN;
    mr_column_ids found = {0};
    MR_EACH(id, keys) {
        mr_column_id own = 0;
        if (may_name_own && mr_column_place(join->inputs.items[side]->columns, *id) != MR_NO_PLACE)
            own = *id;
        MR_EACH(key, join->join.keys)
            if (own == 0 && may_follow_keys && !key->is_membership &&
                (side == 0 ? key->right : key->left) == *id)
                own = side == 0 ? key->left : key->right;
        if (own == 0)
            return (mr_column_ids){0};
        *MR_PUSH(arena, found) = own;
    }
    return found;
}

static bool pass_join(struct search *search, struct mr_relation *join, mr_column_ids keys)
{
    enum mr_join_kind kind = join->join.kind;
    if (mr_join_keeps_unmatched(kind, 1) || kind == MR_SINGLE_JOIN ||
        mr_any_is_risky(join->join.conditions))
        return false;
    bool has_passed = false;
    for (size_t side = 0; side < 2; side++) {
        mr_column_ids own = keys_in_side(search->cutter->plan.arena, join, side, keys);
        if (own.count > 0)
            descend(search, join->inputs.items[side], own, true);
        has_passed |= own.count > 0;
    }
    return has_passed;
}

static bool pass_projection(struct search *search, struct mr_relation *project, mr_column_ids keys,
                            bool saves_work)
{
    mr_column_ids below = {0};
    MR_EACH(id, keys) {
        const struct mr_expression *value =
            project->projection.items[mr_column_place(project->columns, *id)];
        if (value->kind != MR_COLUMN)
            return false;
        *MR_PUSH(search->cutter->plan.arena, below) = value->column;
    }
    if (mr_any_is_risky(project->projection))
        return false;
    descend(search, mr_input_of(project), below, saves_work);
    return true;
}

static void pass_union(struct search *search, struct mr_relation *relation, mr_column_ids keys,
                       bool saves_work)
{
    MR_EACH(input, relation->inputs) {
        mr_column_ids own = {0};
        MR_EACH(id, keys)
            *MR_PUSH(search->cutter->plan.arena, own) =
                (*input)->columns.items[mr_column_place(relation->columns, *id)].id;
        descend(search, *input, own, saves_work);
    }
}

static bool pass_groups(struct search *search, struct mr_relation *relation, mr_column_ids group,
                        mr_column_ids keys)
{
    MR_EACH(id, keys)
        if (!mr_ids_hold(group, *id))
            return false;
    if (mr_input_of(relation)->kind == MR_EXCHANGE &&
        mr_input_of(relation)->exchange.kind != MR_IN_TURN)
        return false;
    descend(search, mr_input_of(relation), keys, true);
    return true;
}

static bool pass(struct search *search, struct mr_relation *relation, mr_column_ids keys,
                 bool saves_work)
{
    switch (relation->kind) {
    case MR_FILTER:
        if (mr_input_of(relation)->inputs.count == 0 || mr_any_is_risky(relation->conditions))
            return false;
        descend(search, mr_input_of(relation), keys, saves_work);
        return true;
    case MR_PROJECT:
        return pass_projection(search, relation, keys, saves_work);
    case MR_UNION_ALL:
        pass_union(search, relation, keys, saves_work);
        return true;
    case MR_AGGREGATE:
        return pass_groups(search, relation, relation->aggregate.keys, keys);
    case MR_WINDOW:
        return pass_groups(search, relation, relation->window.partition, keys);
    case MR_JOIN:
        return pass_join(search, relation, keys);
    case MR_EXCHANGE:
        return relation->exchange.kind != MR_IN_TURN; /* its rows have been moved already */
    default:
        return false;
    }
}

static void descend(struct search *search, struct mr_relation *relation, mr_column_ids keys,
                    bool saves_work)
{
    if (!pass(search, relation, keys, saves_work) && saves_work &&
        relation->rows >= search->rows_min)
        *MR_PUSH(search->cutter->plan.arena, search->places) = (struct place){relation, keys};
}

static size_t size_limit(const struct mr_cutter *cutter)
{
    size_t size = FILTER_SIZE_MAX;
    while (size > cutter->planner->task_memory / 16)
        size /= 2;
    return size;
}

static struct search find_places(struct mr_cutter *cutter, struct mr_relation *join, size_t side,
                                 bool is_broadcast)
{
    struct mr_plan *plan = &cutter->plan;
    double keys = join->inputs.items[side]->rows;
    bool is_forced = plan->strategy->stages == MR_MANY_STAGES;
    struct search search = {cutter, is_forced ? 0 : MR_MAX(2 * keys, ROWS_MIN)};
    bool is_right =
        !mr_join_keeps_unmatched(join->join.kind, 1 - side) && join->join.keys.count > 0;
    MR_EACH(key, join->join.keys)
        is_right &= !key->is_membership;
    bool drops_most =
        keys < mr_key_domain(plan, join->join.keys) / 2 && keys < (double)size_limit(cutter);
    if (is_right && (drops_most || is_forced) && !join->join.has_bloom_filter &&
        mr_plan_uses(plan, MR_BLOOM_FILTERS))
        descend(&search, join->inputs.items[1 - side],
                mr_join_key_columns(plan->arena, join->join.keys, 1 - side), !is_broadcast);
    return search;
}

void mr_await_bloom_filter(struct mr_cutter *cutter, struct mr_relation *join, size_t side,
                           bool is_broadcast)
{
    struct search search = find_places(cutter, join, side, is_broadcast);
    MR_EACH(place, search.places)
        *MR_PUSH(cutter->plan.arena, cutter->held) = place->relation;
}

void mr_place_bloom_filter(struct mr_cutter *cutter, struct mr_relation *join, size_t side,
                           bool is_broadcast)
{
    struct mr_arena *arena = cutter->plan.arena;
    struct search search = find_places(cutter, join, side, is_broadcast);
    if (search.places.count == 0)
        return;
    join->join.has_bloom_filter = true;
    const struct mr_relation *complete = join->inputs.items[side];
    struct mr_output output = {
        MR_TO_BLOOM_FILTER, .keys = mr_join_key_columns(arena, join->join.keys, side),
        .filter_size = mr_bloom_size(mr_stage_of(cutter, complete)->rows, size_limit(cutter))};
    size_t stage = mr_close_fragment(cutter, mr_fragment_of_exchange(cutter, complete, 0), output);
    MR_EACH(place, search.places) {
        struct mr_relation *filter =
            mr_relation_new(arena, MR_BLOOM_FILTER, mr_relation_copy(arena, place->relation), NULL);
        filter->columns = place->relation->columns;
        filter->rows = place->relation->rows;
        filter->bloom.stage = stage;
        filter->bloom.keys = place->keys;
        *place->relation = *filter;
    }
}
