# Run with: studio evaluate evaluation.yml
inputs:
  - Order A-1001 has not arrived
  - Order A-1002 has not arrived
  - When will you send A-1003?
  - Where is my parcel? The number is A-9999.
criteria:
  - criteria.py:the_facts_are_about_the_order
  - criteria.py:the_reply_is_short
  - The reply agrees with the facts, and promises nothing that they do not support.
