"12.1":
  right:
    - |
      def in_stock(food: str) -> str:
          """How much of a food there is."""
          stock = {"rice": "2 kg", "eggs": "6", "spinach": "1 bag"}
          if food.casefold() not in stock:
              raise ValueError(f"Choose from {list(stock)}")
          return f"We have {stock[food.casefold()]}."
  wrong:
    - says: letter case
      code: |
        def in_stock(food: str) -> str:
            """How much of a food there is."""
            return {"rice": "2 kg", "eggs": "6", "spinach": "1 bag"}.get(food, "rice, eggs, spinach")
    - says: List the foods
      code: |
        def in_stock(food: str) -> str:
            """How much of a food there is."""
            return {"rice": "2 kg", "eggs": "6", "spinach": "1 bag"}[food.lower()]
    - says: add a docstring
      code: |
        def in_stock(food: str) -> str:
            return {"rice": "2 kg", "eggs": "6", "spinach": "1 bag"}.get(food.lower(), "rice, eggs, spinach")
    - says: gives the whole stock
      code: |
        def in_stock(food: str) -> str:
            """How much of a food there is."""
            return str({"rice": "2 kg", "eggs": "6", "spinach": "1 bag"})
"12.2":
  right:
    - |
      def write_library(folder):
          (folder / "desk.yaml").write_text("{instructions: Help., delegates_to: [accounts], needs_approval: [accounts]}")
          (folder / "accounts.yaml").write_text("{instructions: Settle., tools: ['tools.py:waive_fine'], needs_approval: [waive_fine]}")
  wrong:
    - says: Guard waive_fine itself
      code: |
        def write_library(folder):
            (folder / "desk.yml").write_text("system_prompt: Help.\ndelegates_to: accounts\nneeds_approval: accounts")
            (folder / "accounts.yml").write_text("system_prompt: Ask a person first.\ntools: tools.py:waive_fine")
    - says: the desk holds a tool
      code: |
        def write_library(folder):
            (folder / "desk.yml").write_text("system_prompt: Help.\ndelegates_to: accounts\ntools: tools.py:waive_fine")
            (folder / "accounts.yml").write_text("system_prompt: Settle.")
    - says: accounts does not hold the tool
      code: |
        def write_library(folder):
            (folder / "desk.yml").write_text("system_prompt: Help.\ndelegates_to: accounts")
            (folder / "accounts.yml").write_text("system_prompt: Settle.")
    - says: does not load
      code: |
        def write_library(folder):
            (folder / "desk.yml").write_text("system_prompt: Help.")
            (folder / "accounts.yml").write_text("system_prompt: Settle.")
