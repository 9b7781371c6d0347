// The desk's state machine: which card is in view, what has been entered on it, and what can be
// undone. It knows nothing of the page, of time or of saving. Each step returns what happened and,
// where something is to be saved, its `record`.

// An open answer's card brings its criteria, as rubrics of its own.
const rubricsOf = (heading, card) => card?.rubrics ?? heading.rubrics;

class DeskState {
  // `notes` holds by card what was typed and is not saved with a label yet. `past` has the
  // positions that are `done`, the `trail` of labels that can be undone, and where to `start`.
  constructor(heading, total, notes, past) {
    Object.assign(this, { heading, total, notes, done: new Set(past.done), trail: [...past.trail] });
    this.elsewhere = 0; // how many of those done were done by others, or in another tab
    this.position = -1; // no card is left
    this.turnTo(past.start ?? this.upcoming(1)[0]);
  }

  get isBrowsing() { return this.heading.mode === "unblinded"; }

  doneElsewhere(position) {
    if (!this.done.has(position)) this.elsewhere += 1;
    this.done.add(position);
  }

  get hasDraft() {
    const { verdict, ratings, several } = this.draft;
    return Boolean(verdict || several || Object.keys(ratings).length);
  }

  // The positions that come next: onward, and then round again to those that were skipped.
  upcoming(count) {
    const positions = [];
    for (let step = 1; step <= this.total && positions.length < count; step++) {
      const position = (this.position + step) % this.total;
      if (this.isBrowsing || !this.done.has(position)) positions.push(position);
    }
    return positions;
  }

  turnTo(position = -1) {
    this.position = position;
    this.draft = { verdict: null, picked: [], typed: "", ratings: {}, several: null };
  }

  noteOn(card) {
    const { note = "", doubtful = false } = this.notes.get(card.id) ?? {};
    return { note, doubtful };
  }

  write(card, change) {
    this.notes.put(card.id, { ...this.noteOn(card), ...change, isSaved: false });
  }

  choose(card, letter) {
    const { several } = this.draft;
    if (!several) return this.decide(card, "picked", [letter]);
    if (!several.delete(letter)) several.add(letter);
    return { event: "drafted" };
  }

  toggleSeveral() {
    Object.assign(this.draft, { several: this.draft.several ? null : new Set(), verdict: null, picked: [] });
    return { event: "drafted" };
  }

  confirmSeveral(card) {
    const { several } = this.draft;
    return several?.size ? this.decide(card, "picked", [...several].sort()) : { event: "drafted" };
  }

  decide(card, verdict, picked = [], typed = "") {
    Object.assign(this.draft, { verdict, picked, typed, several: null });
    return this.finishIfWhole(card);
  }

  rate(card, rubric, value) {
    this.draft.ratings[rubric] = value;
    this.keepMarks(card.id, this.draft.ratings);
    return this.finishIfWhole(card);
  }

  // A card may have dozens of criteria, so its marks so far outlast a skip and a reload.
  keepMarks(id, marks) {
    if (!this.heading.marksCriteria) return;
    const key = `${id}/${this.heading.mode}`;
    if (Object.keys(marks).length) this.notes.put(key, marks);
    else this.notes.remove(key);
  }

  resume(card) {
    if (!this.heading.marksCriteria) return;
    const kept = Object.entries(this.notes.get(`${card.id}/${this.heading.mode}`) ?? {}).filter(
      ([name]) => card.rubrics.some((rubric) => rubric.name === name));
    // Only a key finishes a card, so one criterion is always left open.
    this.draft.ratings = Object.fromEntries(kept.slice(0, card.rubrics.length - 1));
  }

  // The only way to a label.
  finishIfWhole(card) {
    const { verdict, picked, typed, ratings } = this.draft;
    // A correction is of one criterion, and leaves the marks of the others alone.
    const isRated = (this.isBrowsing && this.heading.marksCriteria)
      || rubricsOf(this.heading, card).every(({ name }) => Object.hasOwn(ratings, name));
    if (!isRated || (this.heading.asksChoice && !verdict)) return { event: "drafted" };
    const record = this.record(card.id, {
      verdict, picked, typed, ratings, ...this.noteOn(card),
      highlighted: Boolean(card.highlight), checks_hash: card.checksHash,
    });
    this.notes.remove(card.id);
    this.keepMarks(card.id, {});
    this.trail.push({ ...record, position: this.position });
    this.done.add(this.position);
    this.turnTo(this.upcoming(1)[0]);
    return { event: "labelled", record };
  }

  // Half a label is dropped. A note is saved by itself, and is there when the card comes again.
  leave(card, backwards = false) {
    const event = this.hasDraft ? "dropped" : "left", kept = card && this.notes.get(card.id);
    let record;
    if (kept && !kept.isSaved && (kept.note.trim() || kept.doubtful)) {
      record = this.record(card.id, this.noteOn(card));
      this.notes.put(card.id, { ...kept, isSaved: true });
    }
    this.turnTo(backwards ? (this.position || this.total) - 1 : this.upcoming(1)[0]);
    return { event, record };
  }

  // One step back: out of the draft if there is one, and else to before the last label.
  undo(card) {
    const lastMarked = this.heading.marksCriteria && Object.keys(this.draft.ratings).at(-1);
    if (lastMarked) { // of many criteria, only the last
      delete this.draft.ratings[lastMarked];
      this.keepMarks(card.id, this.draft.ratings);
      return { event: "drafted" };
    }
    if (this.hasDraft) {
      this.turnTo(this.position);
      return { event: "cleared" };
    }
    const last = this.trail.pop();
    if (!last) return { event: "drafted" };
    const { id, response_id, note, doubtful, position, ratings = {} } = last;
    this.keepMarks(response_id, Object.fromEntries(Object.entries(ratings).slice(0, -1)));
    if (note || doubtful) this.notes.put(response_id, { note, doubtful, isSaved: false });
    this.done.delete(position);
    this.turnTo(position);
    return { event: "undone", record: this.record(response_id, { undoes: id }) };
  }

  record(response_id, fields) {
    const { reviewer, mode } = this.heading, random = crypto.getRandomValues(new Uint8Array(16));
    const id = Array.from(random, (byte) => byte.toString(16).padStart(2, "0")).join("");
    return { id, response_id, reviewer, mode, verdict: null, ratings: {}, ...fields };
  }
}
