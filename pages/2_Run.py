from benchkit.ui import frame, run_form, run_list

db = frame.page("Run")
with frame.refusals():
    run_list.unfinished(db)
with frame.refusals():
    run_form.show(db)
