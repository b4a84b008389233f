"""Pure logic in roll millimetres: tracking, marks, stop rules and grading."""
