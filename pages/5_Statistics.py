from benchkit.ui import frame, results

db = frame.page("Statistics")
with frame.refusals():
    runs = results.choose_runs(db)
    results.accuracy(db, runs)
    with frame.refusals():
        results.comparison(db, runs)
    results.downloads(db, runs)
    results.replies(db, runs)
