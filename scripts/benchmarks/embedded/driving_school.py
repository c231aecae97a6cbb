"""自動車教習所の事務室で使う道具です。"""

_CHANGING = ("cancel_lesson", "book_test")

_STUDENTS = {
    "D2041": ("柏木", "Kashiwagi"),
    "D2158": ("野々村", "Nonomura"),
    "D2276": ("宇佐美", "Usami"),
    "D2309": ("フェレイラ", "Ferreira"),
    "D2463": ("オコナー", "Connor"),
    "D2587": ("日下部", "Kusakabe"),
}
_LESSONS = {
    "D2041": {"教習番号": "L-701", "日時": "11月4日 10:00", "車両番号": 138, "指導員": "T12"},
    "D2158": {"教習番号": "L-714", "日時": "11月5日 13:00", "車両番号": 246, "指導員": "T25"},
    "D2276": {"教習番号": "L-729", "日時": "11月5日 15:00", "車両番号": 352, "指導員": "T38"},
    "D2309": {"教習番号": "L-733", "日時": "11月6日 09:00", "車両番号": 467, "指導員": "T44"},
    "D2463": {"教習番号": "L-748", "日時": "11月7日 11:00", "車両番号": 519, "指導員": "T38"},
    "D2587": {"教習番号": "L-756", "日時": "11月8日 16:00", "車両番号": 683, "指導員": "T12"},
}
_UNPAID = {
    "D2041": 38500,
    "D2158": 12800,
    "D2276": 64900,
    "D2309": 27300,
    "D2463": 91200,
    "D2587": 15400,
}
_INSTRUCTORS = {"T12": "鬼塚", "T25": "早乙女", "T38": "Dawson", "T44": "Pereda"}


def _key(code: str) -> str:
    return code.strip().upper()


def find_student(name: str) -> str:
    """教習生の名字(日本語またはローマ字)から教習生IDを調べます。"""
    wanted = name.strip().casefold()
    found = [
        f"{student}: {' / '.join(names)}"
        for student, names in _STUDENTS.items()
        if wanted and any(wanted in n.casefold() or n.casefold() in wanted for n in names)
    ]
    return "、".join(found) or "教習生が見つかりません。"


def next_lesson(student_id: str) -> str:
    """教習生IDから、次の教習の教習番号、日時、車両番号、指導員コードを返します。"""
    lesson = _LESSONS.get(_key(student_id))
    if lesson is None:
        return "教習生IDが見つかりません。"
    return "、".join(f"{field}: {value}" for field, value in lesson.items())


def unpaid_fees(student_id: str) -> str:
    """教習生IDから、未払いの教習料金(円)を返します。"""
    amount = _UNPAID.get(_key(student_id))
    return "教習生IDが見つかりません。" if amount is None else f"未払い {amount}円"


def instructor_name(code: str) -> str:
    """指導員コードから指導員の名前を返します。"""
    return _INSTRUCTORS.get(_key(code), "指導員コードが見つかりません。")


def cancel_lesson(lesson_id: str) -> str:
    """教習番号で指定した教習をキャンセルします。"""
    if all(lesson["教習番号"] != _key(lesson_id) for lesson in _LESSONS.values()):
        return "教習番号が見つかりません。"
    return f"教習 {_key(lesson_id)} をキャンセルしました。"


def book_test(student_id: str, date: str) -> str:
    """教習生IDと受検日(月日)を指定して、技能検定を予約します。"""
    if _key(student_id) not in _STUDENTS:
        return "教習生IDが見つかりません。"
    return f"{_key(student_id)} の技能検定を {date} に予約しました。"
