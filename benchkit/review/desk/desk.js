// The review desk, the same on the Review page and in a packet. It draws a DeskState, and turns
// keys and clicks into its steps. Its host has: heading, total, past, cards (by position), images,
// status, keep(record), moved(), isBlocked(), lastWords() and changeReviewer().
//
// Keys count only while the focus is on the desk and in none of its fields, and it shows when.

// In milliseconds. A double click, or a bouncing key, would label the next card unseen. A letter
// that means nothing here is somebody typing, so no key counts until they pause.
const AFTER_CLICK = 400, AFTER_KEY = 200, AFTER_TYPING = 800;
const VERDICT_WORDS = {
  outside: "outside the options", none: "no option", unusable: "unusable", wrong: "incorrect",
  several: "several options", passed: "yes", failed: "no",
};
const EVENT_WORDS = {
  begun: "This card is saved once all its criteria are marked.",
  cleared: "Cleared what you had begun on this card. Nothing was taken back.",
  dropped: "The card that you left was not finished, so it has no label yet.",
  undone: "Took back your last label, which was on this card.",
};

function labelInWords({ verdict, picked, ratings }, { rubrics, marksCriteria }) {
  const marks = Object.values(ratings);
  if (marksCriteria && marks.length === 1) return ["met", "not met", "contradicted"][marks[0] - 1];
  if (marksCriteria) return `${marks.filter((mark) => mark === 1).length} of ${marks.length} met`;
  const rated = rubrics.map(({ name, categories }) =>
    categories.length ? `${name}: ${categories[ratings[name] - 1].name}` : `${name} ${ratings[name]}`);
  return [verdict === "picked" ? picked.join("+") : VERDICT_WORDS[verdict], ...rated].filter(Boolean).join(", ");
}

class Desk {
  constructor(host) {
    const { study, reviewer } = host.heading;
    const notes = new Shelf(`benchkit/${study}/notes/${nameKey(reviewer)}/`);
    Object.assign(this, { host, seconds: [], madeAt: 0, markers: { before: "", after: "" } });
    this.state = new DeskState(host.heading, host.total, notes, host.past);
    this.progress = el("span", { className: "count" });
    this.body = el("div", { className: "card" });
    this.controls = el("div", { className: "controls" });
    this.notice = el("span", { className: "notice", role: "status" });
    this.root = el("div", { className: "desk", tabIndex: 0, onkeydown: (event) => this.onKey(event) },
      this.header(), this.body, this.controls, this.fields(), this.footer());
    this.root.classList.toggle("browsing", this.state.isBrowsing);
    this.root.classList.toggle("rating", !host.heading.asksChoice);
    this.root.classList.toggle("marking", Boolean(host.heading.marksCriteria));
    this.draw();
  }

  get card() { return this.host.cards[this.state.position]; }

  takeKeys() {
    this.root.focus({ preventScroll: true });
    this.waitFor(AFTER_KEY);
  }

  // Keys count again after so long without one. A longer pause that is under way starts anew.
  waitFor(pause) {
    const now = performance.now(), isPaused = now - this.pausedAt < this.pause;
    Object.assign(this, { pause: isPaused ? Math.max(pause, this.pause) : pause, pausedAt: now });
  }

  // The host has more cards, or newer ones. The reply in view is never taken away.
  refresh() {
    const { state, host } = this, before = state.position;
    state.total = host.total;
    const isGone = state.position < 0 || (!this.card && state.done.has(state.position) && !state.isBrowsing);
    if (isGone && state.upcoming(1).length) {
      state.turnTo(state.upcoming(1)[0]);
      host.moved();
    } else if (isGone) state.turnTo(-1);
    // Drawing anew pauses the keys, so it is kept for when something else comes into view.
    if (state.position !== before || this.card?.id !== this.drawn?.id) return this.draw();
    if (this.card?.rubrics && this.card !== this.drawn) this.drawControls(); // they show its marks
    this.drawAgain();
  }

  step(take) {
    if (this.host.isBlocked()) return;
    const seconds = Math.round(performance.now() - this.drawnAt) / 1000;
    const { event, record } = take(this.state, this.card);
    if (record) {
      this.madeAt = Math.max(Date.now(), this.madeAt + 1); // a label's time is its order
      this.host.keep({ ...record, seconds, created_at: new Date(this.madeAt).toISOString() });
    }
    if (event === "labelled") this.seconds.push(seconds);
    this.lastRecord = record?.id;
    const { heading } = this.host, isBegun = heading.marksCriteria && event === "drafted" && this.state.hasDraft;
    this.say(event === "labelled" ? `Your last label: ${labelInWords(record, heading)}.` : EVENT_WORDS[isBegun ? "begun" : event]);
    if (event === "drafted" || event === "cleared") return this.drawControls();
    this.draw();
    this.host.moved();
  }

  say(words = "") { this.notice.textContent = this.words = words; }

  // What the study says that a record did.
  report(id, effect) {
    if (id === this.lastRecord) this.notice.textContent = `${this.words} ${effect}`;
  }

  onKey(event) {
    const { key, code, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    event.stopPropagation(); // the page around the desk has shortcuts of its own
    if (target.matches("input[type=text]") || this.root.querySelector("dialog")) return;
    // On a keyboard of another script, the key's place stands for the Latin letter.
    const name = (/^[ -~]+$/.test(key) ? key : code.replace(/^(Key|Digit)/, "")).toLowerCase();
    const take = this.keys[name];
    if (!take && (key.length > 1 || (key === " " && target !== this.root))) return;
    event.preventDefault();
    if (name.startsWith("arrow")) return this.step(take);
    const isPaused = performance.now() - this.pausedAt < this.pause;
    if (take && !event.repeat && !isPaused) return this.step(take);
    this.waitFor(take ? AFTER_KEY : AFTER_TYPING);
    if (this.card && !event.repeat) {
      this.lastRecord = undefined;
      this.say(take ? "That key came too soon after another, and was not taken." : `“${key}” labels nothing here.`);
    }
  }

  button(words, keys, take, properties = {}) {
    for (const key of keys) this.keys[key] = take;
    const onclick = (event) => {
      const isMeant = event.detail < 2 && performance.now() - this.drawnAt > AFTER_CLICK;
      if (!isMeant && !keys[0]?.startsWith("arrow")) return;
      this.root.focus({ preventScroll: true });
      this.step(take);
    };
    const hint = { arrowleft: "←", arrowright: "→", enter: "↵" }[keys[0]] ?? keys[0]?.toUpperCase();
    return el("button", { type: "button", onclick, ariaLabel: words, ...properties },
      words, hint && hint !== words && el("kbd", {}, hint));
  }

  // Letters, or an option's own text; any other words are an answer outside the options.
  typed(text) {
    const words = text.trim();
    if (!words || !this.card) return;
    const { options } = this.card;
    const letters = [...new Set(words.toUpperCase().split(/[\s,;+&.()]+|\bAND\b/))].filter(Boolean);
    const same = Object.keys(options).filter((letter) => options[letter].toLowerCase() === words.toLowerCase());
    const decide = (verdict, picked) => this.step((state, card) => state.decide(card, verdict, picked, words));
    if (letters.length && letters.every((letter) => letter in options)) decide("picked", letters.sort());
    else if (same.length === 1) decide("picked", same);
    else if (confirm(`“${words}” is none of the options. Save it as outside the options?`)) decide("outside", []);
  }

  draw() {
    const { card, host } = this;
    if (card) this.state.resume(card);
    this.drawnAt = performance.now();
    this.waitFor(AFTER_KEY);
    this.root.dataset.card = card?.id ?? "";
    this.body.classList.toggle("empty", !card);
    this.root.classList.toggle("over", this.state.position < 0);
    const { note, doubtful } = card ? this.state.noteOn(card) : { note: "", doubtful: false };
    Object.assign(this.note, { value: note, disabled: !card });
    Object.assign(this.doubt, { checked: doubtful, disabled: !card });
    if (this.drawn) this.answer.value = "";
    if (card) this.answer.hidden = !host.heading.asksChoice || card.expected.length > 0;
    this.drawn = undefined;
    this.drawAgain();
    this.drawControls();
  }

  // All but what has been entered on the card.
  drawAgain() {
    const { card, host, body } = this;
    this.drawProgress();
    if (!card) return this.fill(body, this.state.position < 0 ? host.lastWords() : "Loading…");
    if (card === this.drawn) return;
    this.drawn = card;
    const zoom = (source) => this.root.appendChild(enlarged(source)).showModal();
    this.fill(body, questionPane(card, host.images, zoom), replyPane(card, this.markers));
    const mark = body.querySelector("mark"), scroller = mark?.closest(".scroll");
    if (mark) scroller.scrollTop = mark.offsetTop - scroller.offsetTop - scroller.clientHeight / 2;
  }

  // Removing what has the focus would turn the keys off.
  fill(part, ...children) {
    if (part.contains(this.root.getRootNode().activeElement ?? null)) this.root.focus({ preventScroll: true });
    part.replaceChildren(...children);
  }

  drawProgress() {
    const { total, done, elsewhere, position, isBrowsing } = this.state, left = total - done.size;
    const count = elsewhere ? `${done.size - elsewhere} done here, ${elsewhere} elsewhere` : `${done.size} done`;
    const recent = this.seconds.slice(-20).sort((a, b) => a - b);
    const minutes = Math.round((recent[recent.length >> 1] * left) / 60);
    const time = recent.length > 2 && left ? ` · ${minutes ? `about ${minutes} min` : "under a minute"}` : "";
    this.progress.replaceChildren(
      el("progress", { max: total || 1, value: isBrowsing ? position + 1 : done.size }),
      isBrowsing ? `Reply ${position + 1} of ${total}` : `Cards: ${count}, ${left} to go${time}`);
  }

  drawControls() {
    this.keys = {};
    this.fill(this.controls, ...controlRows(this.state, this.card, this.button.bind(this)));
    const { controls } = this; // a long column of categories follows the digits
    if (controls.scrollHeight > controls.clientHeight) controls.querySelector(".row:has(.main)")?.scrollIntoView({ block: "nearest" });
  }

  header() {
    const { heading, status } = this.host;
    return el("div", { className: "header" }, this.progress,
      el("span", { className: "who" }, "Reviewing as ", el("b", {}, heading.reviewer),
        el("button", { type: "button", ariaLabel: "Change the reviewer", onclick: () => this.host.changeReviewer() }, "Change")),
      status);
  }

  footer() {
    return el("div", { className: "footer" }, this.notice,
      el("span", { className: "keys off" }, "The keys are off. Click the card to turn them on."),
      el("span", { className: "keys typing" }, "You are typing. Press Esc to label with the keys again."));
  }

  // They are made once, so that the focus stays where its owner put it.
  fields() {
    const field = (placeholder, oninput, onEnter = () => this.takeKeys()) => el("input", {
      type: "text", placeholder, ariaLabel: placeholder, oninput: (event) => oninput(event.target.value),
      onkeydown: (event) => {
        if (event.isComposing || (event.key !== "Enter" && event.key !== "Escape")) return;
        if (event.key === "Enter") onEnter(event.target.value);
        else this.takeKeys();
      },
    });
    const marker = (side) => field(`Hide text ${side}…`, (value) => {
      this.markers[side] = value;
      this.body.querySelector(".reply")?.replaceWith(replyPane(this.card, this.markers));
    });
    this.note = field("A note, saved with the label", (note) => this.state.write(this.card, { note }));
    this.doubt = el("input", { type: "checkbox", onchange: () => this.state.write(this.card, { doubtful: this.doubt.checked }) });
    this.answer = field("Or type the answer", () => {}, (text) => this.typed(text));
    if (this.host.heading.checksVariant || this.host.heading.marksCriteria) return el("div", { className: "row extras" }, this.note);
    return el("div", { className: "row extras" }, this.note,
      el("label", {}, this.doubt, "Doubtful question or key"), this.answer, marker("before"), marker("after"));
  }
}
