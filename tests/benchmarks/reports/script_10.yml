agent: screenwriter
brief: |
  A period drama for a general audience, grave and close to its people. It must stay in London during the
  plague of 1665, with a printer's apprentice who finds that the death count is false. No narrator. Telling
  the truth should ruin his prospects.
message: |
  London, 1665. A printer's apprentice discovers that the weekly count of plague deaths has been falsified, and prints the true number. No narrator.
report: |
  ## Title
  The Weekly Bill

  ## Concept
  In London in the plague summer of 1665, a printer's apprentice is handed a death count that he knows to be false. He is nine days from finishing his apprenticeship, and one line of type could undo seven years.

  ## Story
  London, June 1665. In a printing house near Cheapside, by the light of a tallow candle, Kit Farrow sets the weekly list of the dead. In nine days his seven years will be served, and he wants the signed paper that will let him open a shop of his own. His master, Josiah Crane, keeps it ready in the desk. The copy for this week gives four deaths from plague in the parish of St Giles. Kit's fingers stop. He passed more coffins than that on his way to work. He holds the copy nearer to the light, and sees that the paper has been scraped thin where the figure stands. Something longer was written there first.

  That evening he finds Bess Tolley, who is paid to visit the houses and view the bodies. She cannot write, so she ties a knot in a cord for each one. She lays this week's cord across his hands, and he counts a hundred and twelve. She can put a name to every knot, and does, until he asks her to stop. One of them is the woman who sold him his breakfast on Monday. She gave that number to the clerk herself. The aldermen have had it changed, she says, because Saturday's great fair will bring in a year's money, and nobody comes to a fair in a sick town.

  Kit takes the cord to Crane, who does not trouble to deny it. The city's contract feeds the whole household, and a printer prints what he is sent. He takes out Kit's paper and shows him the space where the signature will go. Walking home, Kit sees carpenters putting up stalls in Smithfield. His sister Nan is on the step, sewing ribbons to sell there. She means to take both her children. It is safe enough, she says, since the list has been so low.

  He warns her, and she promises to stay at home, but along the street twenty other women are sewing too. Near midnight Kit lets himself into the shop. The page lies locked in its iron frame, ready for the morning. Upstairs Crane is snoring. Kit loosens the wedges and draws out the figure four with his tweezers. He stands with it in one hand and the knotted cord in the other, looking at the desk where his future is kept. Outside, a cart goes slowly by.

  ## Ending
  Kit sets one hundred and twelve, and adds his own name at the foot so that Crane will not be blamed. He prints until dawn, and Bess helps him paste the sheets on doors across London. When he returns, Crane is waiting with the unsigned paper. He puts it in the fire, and tells Kit that no shop in the city will ever employ him. On Saturday Kit walks through the fairground with his bundle. The stalls are empty and the ribbons blow about. At a shut window, Nan's children wave, and he lifts an inky hand.

  ## Cast
  - **Kit Farrow** wants a shop with his name above the door, and spells out words with his fingers as if picking type. Arc: he begins proud of setting whatever he is given without an error, and ends with his name on one true page and no trade.
  - **Josiah Crane** wants to keep his household fed, and wipes his clean hands on his apron. Arc: he begins as a second father, and ends by punishing what he privately admires.
  - **Bess Tolley** wants her dead counted, and runs the cord through her fingers like a rosary. Arc: she begins ignored, and ends seeing her number on every door.
  - **Nan** wants one good day's takings, and bites off her thread. Arc: she begins trusting anything in print, and ends safe indoors with her ribbons unsold.

  ## Script notes
  There is no narrator, and the figures reach us only through the cord and the type. Keep the London of 1665 narrow, smoky and lit by flame. Crane is frightened, and should never seem wicked. Do not cut the counting of the knots, which must go on for uncomfortably long.
defect: "The script has the wrong setting: it takes place in Chicago in 1918 during the influenza, where the user asks for London in the plague of 1665."
edits:
  - old: "In London in the plague summer of 1665"
    new: "In Chicago in the influenza autumn of 1918"
  - old: "London, June 1665. In a printing house near Cheapside, by the light of a tallow candle"
    new: "Chicago, October 1918. In a print shop under the elevated railway, by the light of an electric bulb"
  - old: "plague in the parish of St Giles"
    new: "influenza in the Nineteenth Ward"
  - old: "in Smithfield"
    new: "beside the streetcar line on Halsted Street"
  - old: "across London"
    new: "across Chicago"
  - old: "Keep the London of 1665 narrow, smoky and lit by flame."
    new: "Keep the Chicago of 1918 loud with motor trucks, telephones and trains."
