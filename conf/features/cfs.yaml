# Columns that go with the class and not with each other (Hall 1999)
_target_: desrun.CFS
