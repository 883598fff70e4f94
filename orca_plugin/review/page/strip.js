// The long spectrogram of a span. It can be scrolled, zoomed and played, and a call can be boxed on it.

const STRIP_S = { shortest: 3.75, usual: 120, longest: 240 };

const strip = {
  shown: null, // what the server said of the stretch in view
  channel: 1,

  /** A view keeps its own zoom. A new one opens at the last zoom, unless that was very close. */
  get width() {
    return Number(place.values.width ?? remembered.get("strip", STRIP_S.usual));
  },

  get middle() {
    return (this.shown.from + this.shown.to) / 2;
  },

  centreOn(centre, channel = this.channel, direction = 0) {
    this.channel = Number(channel);
    return this.load(centre - this.width / 2, centre + this.width / 2, direction);
  },

  async load(from, to, direction) {
    this.shown = await source.get("strip", { site: span.site, from, to, direction });
    place.note({ centre: this.middle.toFixed(2), channel: this.channel });
    this.draw();
  },

  /** By a share of what is in view. */
  scroll(share) {
    const { from, to } = this.shown;
    return this.load(from + share * (to - from), to + share * (to - from), Math.sign(share));
  },

  /** The time at `share` of the width stays where it is. */
  zoom(factor, share = 0.5) {
    const { from, to } = this.shown;
    place.note({ width: Math.max(STRIP_S.shortest, Math.min(STRIP_S.longest, (to - from) * factor)) });
    remembered.set("strip", Math.max(this.width, 30));
    const start = from + share * (to - from - this.width);
    return this.load(start, start + this.width, 0);
  },

  address(form) {
    const { from, to } = this.shown;
    return `media.${form}?${link({ site: span.site, from, to, channel: this.channel }).slice(1)}`;
  },

  draw() {
    const { from, to, top_hz, pieces, boxes } = this.shown;
    const across = (at) => Math.max(0, Math.min(1, (at - from) / (to - from)));
    const up = (hz) => Math.min(hz, top_hz) / top_hz;
    const between = (start, end) => `left:${percent(across(start))};right:${percent(1 - across(end))}`;
    const address = this.address("jpg");
    let picture = find("#strip .picture img");
    if (picture?.getAttribute("src") !== address) {
      stopPlaying();
      picture = element("img", { src: address, alt: "Spectrogram", draggable: false });
      picture.onerror = () => picture.replaceWith(nothing(pieces.length ? source.whyNoPicture : "Not recording"));
    }
    const edges = [from, ...pieces.flatMap(({ at, first_s, stop_s }) => [at, at + stop_s - first_s]), to];
    const gaps = edges.flatMap((start, i) => (i % 2 === 0 && edges[i + 1] - start > 0.05 ? [between(start, edges[i + 1])] : []));
    find("#strip .picture").style.translate = "";
    find("#strip .picture").replaceChildren(
      picture,
      ...gaps.map((style) => element("div.gap", { style }, "not recording")),
      ...boxes.map(([start, end, low, high, state, channel]) =>
        element("div.box", {
          "data-state": channel && channel !== this.channel ? "elsewhere" : state,
          style: `${between(start, end)};bottom:${percent(up(low))};top:${percent(1 - up(high || top_hz))}`,
        }),
      ),
      element("div.playhead"),
      element("div.box.drawn", { hidden: "" }),
      ...this.shown.ticks.filter(([at]) => across(at) > 0.03 && across(at) < 0.97).map(([at, text]) => element("span.time", { style: `left:${percent(across(at))}` }, text)),
      ...ticks(0, top_hz / 1000, 5).filter((khz) => up(1000 * khz) < 0.9).map((khz) => element("span.pitch", { style: `bottom:${percent(up(1000 * khz))}` }, khz)),
    );
    const channels = Math.max(1, ...pieces.map((piece) => piece.channels));
    const options = Array.from({ length: channels }, (_, i) => new Option(`Channel ${i + 1}`, i + 1, false, i + 1 === this.channel));
    find("#strip-channel").replaceChildren(...options);
    find("#strip-channel").hidden = channels < 2;
    find("#strip-name").textContent = [duration(to - from), pieces[0]?.name].filter(Boolean).join(" · ");
  },

  play(share) {
    play(find("#strip"), this.address("wav"), share);
  },

  /** Adds a call that the detector missed. `across` and `up` are shares of the picture. */
  async box(across, up = [0.05, 0.9]) {
    const { from, to, top_hz, pieces } = this.shown;
    const [start, end] = across?.map((share) => from + share * (to - from)) ?? [this.middle - 0.5, this.middle + 0.5];
    const piece = pieces.findLast(({ at }) => at <= start) ?? pieces[0];
    if (!piece || find("#strip").hidden || !(await hasReviewer())) return;
    const [start_s, end_s] = [start, end].map((at) => Math.max(0, piece.first_s + at - piece.at).toFixed(2));
    const [low_hz, high_hz] = up.map((share) => Math.round(share * top_hz));
    find("#boxing-name").textContent = piece.name;
    const box = await ask("#boxing", { start_s, end_s, low_hz, high_hz });
    if (!box.answer) return;
    await source.addCall({ ...box, key: piece.key, channel: Math.min(this.channel, piece.channels) });
    place.note({ listing: "" });
    await listCalls();
    await refresh();
    tell("Stored: a call that the detector missed.");
  },
};

const STRIP_ACTIONS = {
  play: () => strip.play(),
  earlier: () => strip.scroll(-0.5),
  later: () => strip.scroll(0.5),
  closer: () => strip.zoom(0.5),
  wider: () => strip.zoom(2),
  box: () => strip.box(),
};

find("#strip .tools").onclick = ({ target }) => {
  if (target.id === "box-mode") target.ariaPressed = target.ariaPressed !== "true";
  if (target.dataset.action) inTurn(STRIP_ACTIONS[target.dataset.action]);
};
find("#strip-channel").onchange = ({ target }) => {
  strip.channel = Number(target.value);
  inTurn(() => strip.load(strip.shown.from, strip.shown.to, 1));
};

// A click plays from there. A drag scrolls or, with Shift or the button, draws a box.
find("#strip .picture").onpointerdown = (down) => {
  const [picture, drawn] = [down.currentTarget, find("#strip .drawn")];
  const frame = picture.getBoundingClientRect();
  const draws = down.shiftKey || find("#box-mode").ariaPressed === "true";
  const within = (share) => Math.max(0, Math.min(1, share));
  const corners = (event) => [
    [down, event].map(({ clientX }) => within((clientX - frame.left) / frame.width)).sort((a, b) => a - b),
    [down, event].map(({ clientY }) => within((frame.bottom - clientY) / frame.height)).sort((a, b) => a - b),
  ];
  if (down.button || !drawn) return;
  picture.setPointerCapture(down.pointerId);
  picture.onpointermove = (event) => {
    const [[left, right], [low, high]] = corners(event);
    drawn.hidden = !draws;
    drawn.style.inset = [1 - high, 1 - right, low, left].map(percent).join(" ");
    if (!draws) picture.style.translate = `${event.clientX - down.clientX}px`;
  };
  picture.onpointerup = picture.onpointercancel = (event) => {
    const moved = event.type === "pointerup" && Math.abs(event.clientX - down.clientX) > 3;
    picture.onpointermove = picture.onpointerup = picture.onpointercancel = null;
    if (!moved || draws) picture.style.translate = "";
    if (moved && draws) {
      find("#box-mode").ariaPressed = false;
      inTurn(() => strip.box(...corners(event)).finally(() => (drawn.hidden = true)));
    } else if (moved) inTurn(() => strip.scroll((down.clientX - event.clientX) / frame.width));
    else if (event.type === "pointerup") strip.play(corners(event)[0][0]);
  };
};
find("#strip .picture").addEventListener(
  "wheel",
  (event) => {
    const sideways = event.shiftKey ? event.deltaX || event.deltaY : event.deltaX;
    if (!event.ctrlKey && Math.abs(sideways) < Math.abs(event.deltaY)) return; // it scrolls the page
    event.preventDefault();
    const { left, width } = event.currentTarget.getBoundingClientRect();
    if (waiting) return;
    if (event.ctrlKey) inTurn(() => strip.zoom(event.deltaY > 0 ? 1.4 : 1 / 1.4, (event.clientX - left) / width));
    else inTurn(() => strip.scroll(Math.sign(sideways) / 8));
  },
  { passive: false },
);
