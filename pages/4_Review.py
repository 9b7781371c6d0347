from benchkit.ui import cards, frame

db = frame.page("Review")
cards.show(db)
