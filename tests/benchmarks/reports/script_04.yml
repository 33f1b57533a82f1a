agent: screenwriter
brief: |
  A spare western for teenagers and adults, with dry humour and real suspense. The hero is a twelve-year-old
  girl at a telegraph key, and the forged message must stay. No gun is fired. She should pay for doing the
  right thing.
message: |
  A western whose hero is a twelve-year-old girl who runs the town telegraph. She discovers that a message ordering a homesteader off his land is forged. No gun is ever fired.
report: |
  ## Title
  The Wire at Dry Fork

  ## Concept
  A twelve-year-old girl secretly runs a frontier telegraph office in place of a sick relative. When a forged eviction order appears, the only way to expose it is to admit who has really been working the key.

  ## Story
  Dry Fork, 1881. Behind a drawn blind, twelve-year-old Frankie Tull takes down the morning messages, her boots dangling above the floor. Her father Amos is the official operator, but a stroke has ruined his sending hand. For a year Frankie has done the work while Amos sits at the counter and smiles. When a customer comes in, Amos coughs twice, and the clicking stops until the street door has closed again. They have become very good at it. The company forbids substitutes, on pain of dismissal. Frankie wants only to keep the secret, because the job comes with the two rooms in which they live.

  At noon the cattleman Silas Crewe nails a telegram to the door of the store. It says that the land office has cancelled the claim of Eli Navarro, who owns the only good spring in the valley, and that he must leave by sundown tomorrow. Frankie reads it through a gap in the crowd. Nobody argues, because in Dry Fork a thing that comes over the wire is as good as scripture. Navarro takes off his hat. It is marked as received at nine on Tuesday. Frankie runs back and opens the log: on Tuesday the line was down all day. A blank form is missing from the pad.

  That night Frankie wires the land office, and the answer clicks back that the claim is good. A floorboard creaks. Crewe is standing in the doorway with his hat in his hands. He remarks pleasantly that he has known for months whose fingers are on the key, and that the company would be sorry to hear of it. If anyone questions his telegram, he will write to them. He leaves a peppermint on the desk. Amos, who has heard everything from the stairs, cannot meet Frankie's eye.

  The next evening Navarro brings his wagon through town, loaded with a stove, a bed and four peach saplings. He stops at the office to pay eleven cents that he owes, and thanks them for always being honest with him. Across the street Crewe waits with the marshal, who holds the deed to the spring. The company's line inspector is watering his horse at the same trough. The sun touches the roof of the livery stable. Frankie looks at Amos, who slowly pushes the log across the counter.

  ## Ending
  Frankie raises the blind, calls the marshal over and shows him the log. In full view of the street, the girl sits down at the key and asks the land office to repeat its answer. The inspector listens and confirms every word. The marshal hands Navarro his deed and leads Crewe away. Then the inspector holds out his palm for the office key, and Frankie gives it to him. At dawn Frankie and Amos load their belongings onto a handcart and leave their home. Behind them the telegraph starts to click, and Frankie keeps walking.

  ## Cast
  - **Frankie Tull**, a girl of twelve, wants to keep a roof over her father, and taps out unspoken thoughts in Morse on any surface. Arc: Frankie begins hidden behind a blind, and ends homeless, but known to the whole town as its true operator.
  - **Amos Tull** wants to seem the man that he was, and keeps his bad hand tucked into his waistcoat. Arc: he begins by letting Frankie carry his secret, and ends by pushing the evidence across the counter himself.
  - **Silas Crewe** wants the spring, and hands out peppermints when he makes a threat. Arc: he begins sure that frightened people stay quiet, and ends on the marshal's arm, still holding the paper bag.
  - **Eli Navarro** wants to see his peaches bear, and waters them before he drinks. Arc: he begins resigned to leaving, and ends turning his wagon home.

  ## Script notes
  No gun is fired or even drawn. The showdown is the sound of the telegraph in a silent street, and it should be staged like a duel. Crewe is most frightening when he is kind. Do not cut Navarro's eleven cents, because that small honest payment is what makes Frankie's silence impossible.
defect: "The script has the wrong hero: the telegraph is run by a man of fifty-eight, where the user asks for a twelve-year-old girl."
edits:
  - old: "A twelve-year-old girl"
    new: "A retired cavalry sergeant"
  - old: "twelve-year-old Frankie Tull takes down the morning messages, her boots dangling above the floor. Her father"
    new: "fifty-eight-year-old Frankie Tull takes down the morning messages, his grey beard brushing the desk. His brother"
  - old: "the girl sits down at the key"
    new: "the old soldier sits down at the key"
  - old: "a girl of twelve, wants to keep a roof over her father"
    new: "a man of fifty-eight, wants to keep a roof over his brother"
