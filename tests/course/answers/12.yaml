"12.1":
  right:
    - |
      STOCK = {"rice": "2 kg", "eggs": "6", "spinach": "1 bag"}
      async def in_stock(food: str) -> str:
          """Amount in stock."""
          try:
              return STOCK[food.lower()]
          except KeyError:
              raise KeyError("try " + "/".join(k.title() for k in STOCK)) from None
    - |
      STOCK = {"rice": "2 kg", "eggs": "6", "spinach": "1 bag"}
      from langchain_core.tools import tool
      @tool
      def in_stock(food: str) -> str:
          """Look up a food."""
          name = food.strip().casefold()
          if name not in STOCK:
              raise ValueError(f"Unknown food. Choose from {sorted(STOCK)}")
          return f"There is {STOCK[name]} of {name}."
    - |
      def in_stock(food: str) -> str:
          """How much of a food there is."""
          stock = {"rice": "2 kg", "eggs": "6", "spinach": "1 bag"}
          if food.casefold() not in stock:
              raise ValueError(f"Choose from {list(stock)}")
          return f"We have {stock[food.casefold()]}."
  wrong:
    - says: "raised NameError: name 'stock' is not defined\n  in in_stock, line 6"
      code: |
        STOCK = {"rice": "2 kg", "eggs": "6", "spinach": "1 bag"}
        def in_stock(food: str) -> str:
            """Amount in stock."""
            if food.lower() in STOCK:
                return STOCK[food.lower()]
            return "We have " + ", ".join(stock)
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
