"""Made-up people and places, shared by the apps."""

import random

from handeye.sandbox.world import World

_GIVEN = """
Ada Amir Bea Boris Carla Chen Dara Dmitri Elena Emil Farah Felix Greta Hugo Ines Ivan Jade Jonas Kira Kofi Lena Luca
Maya Mateo Nadia Noor Olga Omar Paula Priya Quinn Rafa Rosa Sami Sofia Tariq Tess Uma Vera Wim Yara Yusuf Zoe Zane
"""
_FAMILY = """
Abara Alder Berg Brandt Costa Cruz Dahl Duarte Ekman Evans Ferro Fujii Grant Gupta Haas Holm Ito Iqbal Jansen Kato
Klein Lind Lopez Marsh Moreau Nagy Novak Okoye Ortiz Park Petrov Reyes Rossi Sato Silva Tran Varga Vogel Weiss Young
"""
_SURNAMES = "王李张刘陈杨黄赵周吴徐孙马朱胡郭何林罗高郑梁谢宋唐许韩冯邓曹"
_NAMES = """
伟 芳 娜 敏 静 磊 洋 勇 艳 杰 涛 超 秀英 晓明 子轩 雨桐 浩然 欣怡
志强 丽华 建国 婷婷 俊杰 思远 梦琪 佳宁 天宇 一鸣 若曦 文博
"""
_CITIES = "Lisbon Oslo Vienna Dublin Prague Madrid Zurich Athens Warsaw Milan Lyon Porto Munich Ghent Riga Turin"
_CHINESE_CITIES = "北京 上海 广州 深圳 成都 杭州 武汉 西安 南京 重庆 厦门 青岛 昆明 长沙 天津 苏州"


def names(world: World, rng: random.Random, count: int) -> list[str]:
    """Different full names, among which given and family names recur, as look-alikes."""
    if world.variant.language == "zh":
        first, second, joint = world.words(_SURNAMES), world.words(_NAMES.split()), ""
    else:
        first, second, joint = world.words(_GIVEN.split()), world.words(_FAMILY.split()), " "
    places = (divmod(place, len(second)) for place in rng.sample(range(len(first) * len(second)), count))
    return [f"{first[one]}{joint}{second[other]}" for one, other in places]


def phone_number(rng: random.Random) -> str:
    return f"555-{rng.randrange(100, 1000)}-{rng.randrange(10_000):04}"


def email(rng: random.Random, name: str) -> str:
    local = name.lower().replace(" ", ".") if name.isascii() else f"user{rng.randrange(1000, 10_000)}"
    return f"{local}@{rng.choice(['post', 'inbox', 'letter'])}.test"


def cities(world: World) -> list[str]:
    return list(world.words(world.t(_CITIES, _CHINESE_CITIES).split()))
