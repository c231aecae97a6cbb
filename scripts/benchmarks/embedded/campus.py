"""A campus office, for the held-out chains. Its tools resemble none of the prompt's examples."""

COURSES = {
    "linear algebra": "MA-217",
    "線形代数": "MA-217",
    "organic": "CH-340",
    "日本史": "HI-108",
}
STUDENTS = {"lindqvist": "S7741", "中村": "S5093", "haddad": "S6628", "小林": "S8314"}
TUTORS = {"S7741": "T-19", "S5093": "T-42", "S6628": "T-42", "S8314": "T-63"}
STAFF = {"T-19": "Dr Moreau", "T-42": "藤井先生", "T-63": "Dr Osei"}


def course_catalog(subject: str) -> str:
    """Looks up a subject by name and returns its course code."""
    return next((code for name, code in COURSES.items() if name in subject.lower()), "Unknown.")


def exam_date(course_code: str) -> str:
    """Returns the day of a course's final exam."""
    days = {"MA-217": "2027-02-09", "CH-340": "2027-01-26", "HI-108": "2027-02-17"}
    return days.get(course_code, "Unknown course code.")


def student_directory(name: str) -> str:
    """Returns the student ID for a student's name."""
    return next((number for key, number in STUDENTS.items() if key in name.lower()), "Unknown.")


def credits_earned(student_id: str) -> str:
    """Returns how many credits a student has earned."""
    earned = {"S7741": 86, "S5093": 112, "S6628": 47, "S8314": 64}
    return f"{earned[student_id]} credits" if student_id in earned else "Unknown student ID."


def tutor_of(student_id: str) -> str:
    """Returns the staff ID of a student's tutor."""
    return TUTORS.get(student_id, "Unknown student ID.")


def staff_name(staff_id: str) -> str:
    """Returns the name of a member of staff."""
    return STAFF.get(staff_id, "Unknown staff ID.")


def reservation_queue(isbn: str) -> str:
    """Returns how many people are waiting for a book at the campus library."""
    return f"{int(isbn[-2:])} waiting" if isbn.isdecimal() else "That is not an ISBN."
