"16.1":
  right:
    - |
      def without_ids(text):
          for number, found in enumerate(dict.fromkeys(re.findall("[0-9a-f]{16}", text))):
              text = text.replace(found, f"#{number}")
          return text
  wrong:
    - says: Give each id its own number
      code: |
        def without_ids(text):
            return re.sub("[0-9a-f]{16}", "ID", text)
    - says: in order of appearance
      code: |
        def without_ids(text):
            ids = sorted(set(re.findall("[0-9a-f]{16}", text)))
            return re.sub("[0-9a-f]{16}", lambda found: str(ids.index(found[0])), text)
    - says: still differ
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
