from benchkit.ui import frame
from benchkit.ui.run import caption_list, prompt_library, run_form, run_list, variant_library

db = frame.page("Run")
with frame.refusals():
    caption_list.notice(db)
    run_list.unfinished(db)
frame.tabs(
    db,
    {
        "Ask models": run_form.show,
        "Prompts": prompt_library.show,
        "Variants": variant_library.show,
        "Image descriptions": caption_list.show,
    },
)
