"""Finding one note among 1,000, by words alone. The notes and questions are model-written."""

import random
import time
from itertools import product

from react_agent.support.env_vars import EnvVars
from react_agent.toolsets.memory.toolset import open_notes
from scripts.benchmarks.harness import stand_ins

NOTES = 1000
SOUGHT = {
    "好きな作家は誰？": "好きな作家は宮沢賢治",
    "誕生日はいつだっけ": "誕生日は3月14日",
    "私の猫の名前を覚えてる？": "飼っている猫の名前はミケ",
    "どこに住んでいますか": "千葉県船橋市に住んでいる",
    "アレルギーはある？": "そばアレルギーがある",
    "読書会は何曜日？": "読書会は毎月第二土曜日に開かれる",
    "本の予算はいくら？": "毎月の本代の予算は五千円",
    "苦手なジャンルは？": "ホラーは苦手なジャンル",
    "娘は何歳？": "娘は今年で七歳になる",
    "仕事は何をしていますか": "職業は図書館司書",
    "Who is my favorite author?": "Favourite author is Ursula K. Le Guin",
    "When is my birthday?": "The user's birthday is on 2 May",
    "What is my dog called?": "Has a dog named Biscuit",
    "Where do I live?": "Lives in Leeds",
    "Am I allergic to anything?": "Is allergic to peanuts",
    "Which language am I learning?": "Has been learning Romanian since spring",
    "Do I prefer paperbacks?": "Prefers paperback to hardback",
    "What's my library card number?": "BookSources card number is 5512-08",
    "Who borrowed my Dune?": "Lent Dune to a neighbour",
    "What is my job?": "Works as a translator",
}
# The other notes share words and grammar with those above.
_OTHERS = {
    "{}の{}は{}": (
        ("兄", "同僚", "祖母", "先生", "友人", "隣人", "店長", "後輩"),
        (
            "好きな色",
            "好きな食べ物",
            "おすすめの本",
            "最近の話題",
            "苦手なもの",
            "お土産",
            "趣味",
            "夢",
        ),
        ("青", "寿司", "旅行記", "将棋", "登山", "珈琲", "映画", "写真"),
    ),
    "{}'s {} is {}": (
        ("A cousin", "The boss", "A friend", "The tutor", "An aunt", "Dad", "Mum", "A client"),
        ("favourite thing", "hobby", "new book", "pet hate", "plan", "gift", "topic", "wish"),
        ("jazz", "tea", "chess", "hiking", "poetry", "film", "baking", "maps"),
    ),
}

if __name__ == "__main__":
    chance = random.Random(0)
    others = [form.format(*words) for form, parts in _OTHERS.items() for words in product(*parts)]
    texts = [*SOUGHT.values(), *chance.sample(others, NOTES - len(SOUGHT))]
    chance.shuffle(texts)
    with stand_ins():
        notes = open_notes("benchmark", EnvVars.load())
        for number, text in enumerate(texts):
            notes.store.put(notes.namespace, str(number), {"content": text})
        started = time.perf_counter()
        missed = [
            question
            for question, wanted in SOUGHT.items()
            if wanted not in (note.content for note in notes.search(question, 3))
        ]
        each = (time.perf_counter() - started) / len(SOUGHT)
    print(f"{len(SOUGHT) - len(missed)} of {len(SOUGHT)} in the first three, {each:.3f} s each")
    print("Missed:", *missed, sep="\n  ")
