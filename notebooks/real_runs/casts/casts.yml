inputs:
  - A robot learns to bake
  - Two rival buskers share one corner
  - A grandmother enters a skateboard contest
  - A lift is stuck with a bride inside
  - A boy sells the family goat by mistake
  - An astronaut misses the rain
  - A librarian hunts one overdue book
  - A tax return, with no people in it
criteria:
  - criteria.py:the_cast_is_a_list
  - criteria.py:the_story_is_short
