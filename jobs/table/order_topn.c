/* Each order's largest amounts, by secondary sort: the key holds the whole row in rank order and
 * the group is the order, so the engine itself ranks the rows and keeps the first n. */
#include "jobs/job.h"

enum { ORDER, USER, PRODUCT, PRICE, QUANTITY };
static const char *columns[] = {"order", "user", "product", "price", "quantity"};
static const char *synonyms[] = {
    [ORDER] = "orderid|orderno|ordernum|ordernumber|oid|invoice|invoiceid|invoiceno|invoicenumber|"
              "订单|订单号|订单id|订单编号|订单号码|单号|訂單|訂單號|訂單編號",
    [USER] = "userid|username|uid|customer|customerid|customerno|customername|client|clientid|"
             "buyer|buyerid|"
             "用户|用户id|用户名|用户号|用户编号|用户名称|客户|客户id|客户编号|客户名称|顾客|买家|"
             "会员|会员id|会员名|买家会员名|买家昵称|买家账号|用戶|客戶",
    [PRODUCT] = "productid|productname|pid|item|itemid|itemname|goods|goodsname|article|sku|"
                "商品|商品名|商品名称|商品id|商品编号|产品|产品名称|产品id|品名|货品|商品标题|"
                "宝贝标题|宝贝名称|商品名稱|產品",
    [PRICE] = "unitprice|itemprice|productprice|priceeach|priceperunit|单价|价格|售价|商品单价|"
              "商品价格|單價|價格",
    [QUANTITY] = "qty|count|num|number|units|quantityordered|数量|件数|个数|购买数量|宝贝总数量|"
                 "商品数量|數量",
};

struct order_topn {
    uint64_t n;
    struct mr_buffer *order, *product, *user;
};

static const struct mr_setting parameters[] = {
    {MR_PARAMETER(struct order_topn, n, MR_SETTING_NUMBER), "rows for each order", "3", .least = 1},
    {0},
};

static int setup(void *state, struct mr_setup *setup)
{
    struct order_topn *job = state;
    setup->chart = (struct mr_chart){MR_CHART_RANKING, .rank = "amount", .label = "product",
                                     .groups = {columns, 1}};
    setup->inputs[0].query.default_columns = (mr_texts){columns, MR_COUNT(columns)};
    setup->inputs[0].query.synonyms = (mr_texts){synonyms, MR_COUNT(synonyms)};
    for (size_t i = 0; i < MR_COUNT(columns); i++) {
        mr_want(setup, columns[i], i < PRICE ? MR_AS_TEXT : MR_AS_NUMBER);
        mr_declare_column(setup, i == QUANTITY ? "amount" : columns[i]);
    }
    setup->output.separator = ",";
    setup->limit_per_group = job->n;
    job->order = mr_buffer_new(setup->arena);
    job->product = mr_buffer_new(setup->arena);
    job->user = mr_buffer_new(setup->arena);
    return 0;
}

static int map(void *state, const struct mr_batch *batch, struct mr_task *task)
{
    for (size_t i = 0; i < batch->count; i++) {
        const struct mr_value *row = mr_batch_row(batch, i);
        struct mr_decimal amount;
        if (row[PRICE].is_missing || row[QUANTITY].is_missing)
            continue;
        if (!mr_decimal_multiply(row[PRICE].number, row[QUANTITY].number, &amount)) {
            if (mr_reject(task, batch, i, "price times quantity is past " MR_DECIMAL_LIMITS) != 0)
                return -1;
            continue;
        }
        struct mr_buffer *key = mr_emit_begin(task);
        mr_key_put_padded_text(key, row[ORDER].text);
        mr_emit_end_group(task);
        mr_key_put_decimal(key, amount, MR_DESCENDING);
        mr_key_put_padded_text(key, row[PRODUCT].text);
        mr_key_put_padded_text(key, row[USER].text);
        mr_key_put_decimal(key, row[PRICE].number, MR_ASCENDING);
        mr_emit_end(task);
    }
    return 0;
}

static int reduce(void *state, struct mr_group *group, struct mr_task *task)
{
    struct order_topn *job = state;
    struct mr_slice key = group->key;
    struct mr_slice order = mr_key_take_text(&key, MR_ASCENDING, job->order);
    while (mr_group_next(group)) {
        struct mr_decimal amount = mr_key_take_decimal(&group->rest, MR_DESCENDING);
        struct mr_slice product = mr_key_take_text(&group->rest, MR_ASCENDING, job->product);
        mr_row_text(task, order);
        mr_row_text(task, mr_key_take_text(&group->rest, MR_ASCENDING, job->user));
        mr_row_text(task, product);
        mr_number_print(mr_row_cell(task), mr_key_take_decimal(&group->rest, MR_ASCENDING), 1);
        mr_number_print(mr_row_cell(task), amount, 1);
        mr_row_end(task);
    }
    return 0;
}

const struct mr_job mr_order_topn_job = {
    .name = "order-topn",
    .summary = "each order's largest amounts, from rows of order,user,product,price,quantity",
    .example = "mrctl run order-topn -i orders.csv -p n=2",
    .parameters = parameters,
    .question = "n",
    .state_size = sizeof(struct order_topn),
    .setup = setup,
    .map = map,
    .reduce = reduce,
};
