"16.1":
  right:
    - |
      def without_ids(text):
          for number, found in enumerate(dict.fromkeys(re.findall("[0-9a-f]{16}", text))):
              text = text.replace(found, f"#{number}")
          return text
  wrong:
    - says: "gave 'ID0, ID1. Revise ID2.'"
      code: |
        import itertools
        def without_ids(text):
            n = itertools.count()
            return re.sub("[0-9a-f]{16}", lambda m: f"ID{next(n)}", text)
    - says: One revises the first id
      code: |
        def without_ids(text):
            return re.sub("[0-9a-f]{16}", "ID", text)
    - says: the id that appears first
      code: |
        def without_ids(text):
            ids = sorted(set(re.findall("[0-9a-f]{16}", text)))
            return re.sub("[0-9a-f]{16}", lambda found: str(ids.index(found[0])), text)
    - says: differ only in an id
      code: |
        def without_ids(text):
            return text
"16.2":
  right:
    - |
      def what_broke(agency, path):
          try:
              agency.retake(studio.load_run(path), offline=True)
              return None
          except studio.StudioError as error:
              return f"It broke: {error}"
  wrong:
    - says: a model was asked
      code: |
        def what_broke(agency, path):
            agency.retake(path)
    - says: Return the text of the error
      code: |
        def what_broke(agency, path):
            try:
                agency.retake(path, offline=True)
            except studio.RunFailed:
                return "It broke."
