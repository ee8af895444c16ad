"""The settings of each kind of training, as TOML files hold them."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue, ValidationError, field_serializer, model_validator
from pydantic_core import to_jsonable_python

from handeye.assembly.prompts import read_prompt
from handeye.assembly.settings import Settings, Several, UserPath, paths_from, read_config, user_path
from handeye.core import registry
from handeye.core.base import Frozen, explain, listed
from handeye.core.errors import SetupError
from handeye.core.messages import ContextBudget
from handeye.core.protocols import Dialect
from handeye.dialects.choose import dialect_name
from handeye.models.cards import Card

SHIPPED = Path(__file__).with_name("shipped")
PROMPTING = {"dialect", "system_prompt", "context_tokens", "max_images", "max_pixels"}  # settings that runs have too

Count = Annotated[int, Field(gt=0)]
Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0)]


def _weighted(value: Any) -> Any:
    return value if isinstance(value, dict) else dict.fromkeys(listed(value))


# Data sets, each with its share of the samples. Without shares, each counts by its size.
Mix = Annotated[dict[UserPath, Annotated[float, Field(gt=0)] | None], BeforeValidator(_weighted), Field(min_length=1)]


class RecipeFile(Frozen):
    kind: ClassVar[str]

    @classmethod
    def read(cls, file: str | Path | None = None, settings: Sequence[str] = (), **given: Any) -> Self:
        """`settings` are `KEY=VALUE`, with the value as in TOML. They and what is given beat the file."""
        values = recipe_values(file) if file else {}
        if (kind := values.pop("kind", cls.kind)) != cls.kind:
            raise SetupError(f"{file} is a recipe for `handeye {'' if kind == 'flywheel' else 'train '}{kind}`.")
        for name, value in map(_setting, settings):
            table, _, key = name.partition(".")
            values[table] = _table(values, table) | {key: value} if key else value
        values |= {name: value for name, value in given.items() if value is not None}
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise SetupError(f"Wrong recipe{f' in {file}' if file else ''}: {explain(error)}") from None


class Recipe(RecipeFile):
    # These change only speed and memory, so a run may resume with others.
    free: ClassVar[frozenset[str]] = frozenset({"pass_tokens", "recompute", "compile", "attention", "save_seconds"})

    model: str
    dialect: str
    system_prompt: UserPath | None = None
    context_tokens: Annotated[int, Field(ge=2048)] = 32_768
    max_images: Count = 5
    max_pixels: Annotated[int, Field(ge=4096)] | None = None
    seed: int = 0

    lora: Annotated[int, Field(ge=0)] = 0  # the rank; 0 trains the weights themselves
    train_vision: bool = False
    optimiser: Literal["adamw", "muon"] = "adamw"
    learning_rate: Annotated[float, Field(gt=0)] = 1e-5
    weight_decay: Weight = 0
    warm_up: Share = 0.03  # of the run, in which the rate rises from 0
    cool_down: Share = 0.3  # and falls to 0
    max_gradient: Annotated[float, Field(gt=0)] = 1
    precision: Literal["auto", "float32"] = "auto"

    pass_tokens: Count = 8192  # in one forward pass, unless one sequence is longer
    recompute: bool = False
    compile: bool = False
    attention: str = "sdpa"  # as transformers names it
    shard: bool = False
    save_seconds: Weight = 300

    @model_validator(mode="before")
    @classmethod
    def _follow_the_model(cls, values: Any) -> Any:
        """It is prompted as a run of it would be, whatever that takes from the checkpoint or the environment."""
        if not isinstance(model := values.get("model"), str) or cls.kind == "starter":
            return values
        rate = cls.model_fields["learning_rate"].default * (10 if values.get("lora") else 1)
        given = {name: value for name, value in _table(values, "agent").items() if name in PROMPTING}
        as_run = Settings.resolve(given | {"model": model}).model_dump(include=PROMPTING, exclude_none=True)
        return {"dialect": dialect_name(model), "learning_rate": rate} | as_run | values

    @model_validator(mode="after")
    def _can_be_saved(self) -> Self:
        if self.shard and self.optimiser == "muon":  # accelerate saves only one optimiser of a sharded model
            raise ValueError("shard needs the optimiser adamw")
        return self

    @property
    def card(self) -> Card:
        return Card(**self.model_dump(include=set(Card.model_fields)))

    @property
    def budget(self) -> ContextBudget:
        return ContextBudget(tokens=self.context_tokens, images=self.max_images, pixels=self.max_pixels)

    @property
    def prompt(self) -> str | None:
        return read_prompt(self.system_prompt) if self.system_prompt else None

    def open_dialect(self) -> Dialect:
        dialect: Dialect = registry.load("dialect", self.dialect)(system_prompt=self.prompt)
        return dialect


class Stage(Frozen):
    data: Mix
    epochs: Annotated[float, Field(gt=0)] = 1
    swap_words: Share = 0  # the most of a sample's names and texts that are replaced by made-up words
    swap_for: Literal["syllables", "tokens"] = "syllables"  # what those are made of


class Sft(Recipe):
    kind = "sft"

    stage: Annotated[Several[Stage], Field(min_length=1)]
    batch: Count = 64  # trained steps in an update
    held_out: UserPath | None = None
    experts: Several[str] = ()  # domains
    other_domains: Annotated[float, Field(ge=0, lt=1)] = 0.1  # their share of an expert's samples

    @model_validator(mode="before")
    @classmethod
    def _one_stage(cls, values: Any) -> Any:
        """A stage's keys may stand at the top, where they hold for every stage that does not set them."""
        shared = {name: values[name] for name in Stage.model_fields if name in values}
        own = listed(values.get("stage", {}))
        for name in shared:
            if own and all(isinstance(each, dict) and name in each for each in own):
                raise ValueError(f"{name} would have no effect, since every stage sets its own")
        stages = [shared | each if isinstance(each, dict) else each for each in own]
        return {name: value for name, value in values.items() if name not in shared} | {"stage": stages}


class Shape(Frozen):
    layers: Count = 4
    heads: Count = 4
    vocabulary: Annotated[int, Field(ge=400)] = 1536


class Starter(Recipe):
    """Its model and its data are made first."""

    kind = "starter"

    model: Literal["blank"] = "blank"
    dialect: str = "handeye-compact"
    shape: Shape = Shape()
    suite: str = "starter"
    tasks: Several[str] = ()
    episodes: Count
    mistakes: Share = 0.05
    drills: Count
    epochs: Annotated[float, Field(gt=0)]
    polish: Annotated[float, Field(gt=0)]  # epochs more, with words made of tokens
    swap_words: Share = 1
    batch: Count = 32


class Reinforcement(Recipe):
    free = Recipe.free | {"parallel", "workers", "ray", "inventory", "sampler_url", "keep_runs"}

    learning_rate: Annotated[float, Field(gt=0)] = 1e-6
    warm_up: Share = 0
    cool_down: Share = 0

    updates: Count = 100
    groups: Count = 8  # in an update
    group_size: Annotated[int, Field(ge=2)] = 16
    reply_tokens: Count | None = None
    clip: tuple[Share, Weight] = (0.2, 0.3)
    kl: Weight = 0
    entropy: Weight = 0
    staleness: Annotated[int, Field(ge=0, le=8)] = 1  # how many updates a sampler may be behind
    sampler: Literal["here", "vllm", "sglang"] = "here"
    sampler_url: Several[str] = ()

    @model_validator(mode="after")
    def _has_sampler(self) -> Self:
        if (self.sampler == "here") == bool(self.sampler_url):
            raise ValueError("sampler_url goes with a sampler of vllm or sglang")
        return self


class ActionWeights(Frozen):
    type: Weight = 0.3
    arguments: Weight = 0.7
    sensitive: Weight = 0.5
    repetition: Weight = 0.3
    length: Weight = 0.2
    reasoning_tokens: tuple[int, int] = (0, 512)
    punish_malformed: bool = True  # else it scores 0, which beats a valid reply with a penalty


class ActionRl(Reinforcement):
    kind = "action-rl"

    data: Mix
    reward: ActionWeights = ActionWeights()
    reward_function: UserPath | None = None  # FILE.py:FUNCTION
    entropy: Weight = 0.001
    staleness: Annotated[int, Field(ge=0, le=8)] = 0


class Online(Reinforcement):
    kind = "online"

    suite: Annotated[Several[str], Field(min_length=1)]
    tasks: Several[str] = ()
    seeds: Count | None = None  # of each task; by default every group has a new one
    agent: dict[str, JsonValue] = {}  # noqa: RUF012 - settings of the runs, such as max_steps and judge
    partial_credit: bool = False
    repeat_penalty: Weight = 0
    replay: Annotated[int, Field(ge=0)] = 0  # successes kept for each task and seed
    oversample: Count = 1
    alternate: Annotated[int, Field(ge=0)] = 0  # updates on one suite before the next; 0 mixes them
    curriculum: bool = False
    parallel: Count = 32
    workers: Annotated[int, Field(ge=0)] | None = None
    ray: str | None = None
    inventory: UserPath | None = None
    keep_runs: bool = False

    @model_validator(mode="after")
    def _can_replay(self) -> Self:
        if self.replay and not self.seeds:
            raise ValueError("replay needs seeds, since a task with a new seed has no earlier success")
        return self

    @field_serializer("agent", when_used="json")
    def _without_credentials(self, agent: dict[str, JsonValue]) -> dict[str, JsonValue]:
        return Settings.resolve(agent).model_dump(mode="json", include=set(agent))


def recipe_values(name: str | Path) -> dict[str, Any]:
    """Of a file, or of a shipped recipe. A file's paths count from its folder."""
    shipped = {file.stem: file for file in SHIPPED.glob("*.toml")}
    if not (file := user_path(name)).is_file():
        if str(name) not in shipped:
            raise SetupError(f"There is no recipe {name}. Give a TOML file, or one of: {', '.join(sorted(shipped))}.")
        return read_config(shipped[str(name)])
    return _located(file.parent, read_config(file))


def _located(folder: Path, values: Mapping[str, Any]) -> dict[str, Any]:
    def beside(path: Any, *, if_there: bool = False) -> Any:
        if not isinstance(path, str):
            return path
        found = folder / user_path(path)
        return path if if_there and not (folder / user_path(path.partition(":")[0])).exists() else str(found)

    def moved(key: str, value: Any) -> Any:
        match key:
            case "data":
                return {beside(path): weight for path, weight in _weighted(value).items()}
            case "stage":
                return [_located(folder, each) if isinstance(each, dict) else each for each in listed(value)]
            case "sft" | "action_rl" | "online" if isinstance(value, dict):
                return _located(folder, to_jsonable_python(paths_from(folder, value)))
            case "held_out" | "inventory" | "reward_function":
                return beside(value)
            case "model":
                return value if value == "starter" else beside(value, if_there=True)
            case "agent" | "teacher" if isinstance(value, dict):
                return to_jsonable_python(paths_from(folder, value))
            case "suite" | "validate_on" | "guard":
                return [beside(each, if_there=True) if "." in str(each) else each for each in listed(value)]
        return value

    return {key: moved(key, value) for key, value in values.items()}


def _table(values: Mapping[str, Any], name: str) -> dict[str, Any]:
    if not isinstance(table := values.get(name) or {}, dict):
        raise SetupError(f"In a recipe, {name} is not a table of settings.")
    return table


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise SetupError(f"Write --set as KEY=VALUE, not {text!r}.")
    name = name.strip().lower().replace("-", "_")
    try:
        return name, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return name, value  # a word or a path, without its quotes
