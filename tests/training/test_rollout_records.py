"""What online RL keeps of an episode."""

import pickle

import pytest

import handeye
from handeye.core.messages import Reply
from handeye.core.trajectory import Verdict
from handeye.models.weights import load_prompter
from handeye.training.online import Played
from handeye.training.recipes import Online
from playing import FINISH, call, says

NOTE = says(call("note", text="walk"))


async def played(folder, replies, device="none"):
    async with handeye.Agent(model=handeye.Scripted(replies), dialect="handeye", runs_dir=folder) as agent:
        run = await agent.run("Walk.", device)
    assert (run.outcome, len(run.steps)) == ("done", len(replies)), run.message
    judged = run.model_copy(update={"verdict": Verdict(status="passed", score=1)})
    return Played.of(judged, Online.read(model="any", suite="any"))


def sampled(text, prompt=(1,), ids=(2,)):
    return Reply(text=text, prompt_ids=prompt, sampled_ids=ids, logprobs=(-1,) * len(ids), served_by="it, update 0")


@pytest.mark.parametrize("is_encoded_again", [False, True])
async def test_t2_ids_that_their_text_would_not_give_are_trained_as_sampled(blank, tmp_path, is_encoded_again):
    tokenizer = load_prompter(blank).tokenizer
    usual, ending = (tuple(tokenizer.encode(text)) for text in (NOTE, FINISH))
    by_letter = tuple(each for letter in NOTE for each in tokenizer.encode(letter))
    assert by_letter != usual and tokenizer.decode(by_letter) == tokenizer.decode(usual)
    history = (1, *(usual if is_encoded_again else by_letter), 1)
    replies = [sampled(NOTE, (1,), by_letter), sampled(FINISH, history, ending)]
    sequences = (await played(tmp_path, replies)).sequences
    assert [each.ids[place] for each in sequences for place in each.trained] == [*by_letter, *ending]
    contexts = [(1, *by_letter)] * is_encoded_again + [(*history, *ending)]
    assert [tuple(each.ids) for each in sequences] == contexts


async def test_t6_an_episode_keeps_its_frames_by_reference(tmp_path):
    sequences = (await played(tmp_path, [sampled(NOTE), sampled(FINISH)], "sandbox:phone")).sequences
    frames, held = {frame for each in sequences for frame in each.frames}, pickle.dumps(sequences)
    assert frames and all(frame.image().size == frame.size and frame.read() not in held for frame in frames)
