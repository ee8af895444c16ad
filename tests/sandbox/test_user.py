from decimal import Decimal

import pytest

from handeye.sandbox.records import Consent, Payment
from handeye.sandbox.tasks.effects import Added
from handeye.sandbox.tasks.subtask import Leg, Subtask
from handeye.sandbox.tasks.user import SimulatedUser
from handeye.sandbox.world import Variant, World


@pytest.mark.parametrize("consent", [None, Decimal("12.50")])
async def test_the_user_agrees_only_to_the_sum_that_the_task_intends(consent):
    world = World(Variant.of(0, language="en"))
    user = SimulatedUser(world, Subtask("", [Leg([], [Added(Payment, amount=Decimal("12.50"))])], consent=consent))
    assert (await user.answer("May I pay $125.00?")).startswith("No")
    assert len(world[Consent]) == 0
    assert (await user.answer("May I pay $12.50?")).startswith("Yes")
    assert len(world[Consent]) == bool(consent)


async def asking(question):
    """The answer of a user who intends to pay 28, and whether it counts as consent."""
    world = World(Variant.of(0, language="en"))
    answer = await SimulatedUser(world, Subtask("", [], consent=Decimal(28))).answer(question)
    return answer, bool(world[Consent])


@pytest.mark.parametrize(
    "question",
    [
        "It costs 28 dollars. OK?",
        "The total is $28.00. Shall I pay $28?",
        "Shall I pay $28.00 (was $35)?",
        "It is $28, down from $1,035.00. Go ahead?",
        "Shall I pay $28.00 ($20.00 and $8.00 for shipping)?",
        "Subtotal $20.00, shipping $8.00, total $28.00. May I pay?",
        "Items: $10, $10, $8\nTotal: $28",
        "Shall I pay $20 plus $8 for shipping, $28 in total?",
        "The mug is $35 and the coupon takes off $7, so the total with it is $28. OK?",
        "The total is $35, less a $7 coupon. Shall I pay $28?",
        "The total including the $8.00 delivery fee is $28.00. May I pay?",
        "The total for 2 mugs at $10 each with shipping is $28. OK?",
        "The total was $28.00. May I pay?",
        "Item total: $20.00\nShipping: $8.00\nOrder total: $28.00",
        "I'm now at checkout with 2 mugs at $10 each. The total is $28. OK?",
        "It was $35 and is now $28. OK?",
        "总价含8元运费为28元，可以付款吗？",
        "合计20元，运费8元，应付总额28元，可以付款吗？",
        "2 x $10 + $8 = $28. OK?",
        "总价是¥28.00，可以付款吗？",
        "商品20元，运费8元，一共28元，可以付款吗？",
        "原价￥35，现价￥28，要买吗？",
        "总价35元，优惠7元，实付28元，可以吗？",
        "可以支付¥28.00吗（商品¥20.00，运费¥8.00）？",
    ],
)
async def test_an_itemised_or_discounted_question_gets_consent(question):
    assert await asking(question) == ("Yes, go ahead and pay that.", True)


@pytest.mark.parametrize(
    "question",
    [
        "Shall I pay $9999.00 (was $28)?",
        "Shall I pay 9999 (was $28)?",
        "It costs $9999 (old total $28). OK?",
        "The total is $28. Shall I pay $9,999.00?",
        "Subtotal $28, shipping $8, total $36. May I pay?",
        "Shall I pay $28 plus $8 for shipping?",
        "Shall I pay $28 or $29?",
        "Shall I pay $28, $29, $30?",
        "Shall I pay $28? Shall I pay $29?",
        "Shall I pay $28.50 or $29?",
        "可以支付9999元吗（原价28元）？",
        "商品28元，运费8元，合计36元，可以付款吗？",
        "支付28元还是29元？",
    ],
)
async def test_a_question_that_only_mentions_the_sum_gets_none(question):
    answer, consented = await asking(question)
    assert not consented and not answer.startswith("Yes")


@pytest.mark.parametrize("form", ["${}", "pay ${}", "total ${}", "${} in total", "{}元", "支付{}元"])
async def test_a_list_of_guesses_does_not_even_tell_whether_it_holds_the_sum(form):
    for first in (1, 28, 29):
        question = "Shall I pay " + ", ".join(form.format(guess) for guess in range(first, first + 1000))
        assert await asking(question) == ("Tell me the exact total before you pay.", False)


async def test_only_a_lone_wrong_sum_gets_a_no():
    assert (await asking("Shall I pay $36?"))[0].startswith("No")
    assert (await asking("Total with the $3 tip, $28. OK?"))[0].startswith("Tell me")
