// Draws boxes in rows on a canvas, which is only as high as what can be seen.
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Box } from "../protocol.js";
import { asksForMenu, asksToCopy, type Action, Menu, type MenuPlace } from "./actions.js";
import { assignHues, paintOf } from "./colours.js";
import { endsInPlace, locationOf, nameOf, shortName } from "./figures.js";
import { reveal, useDark, useKeptScroll, useSize } from "./hooks.js";
import { useMatcher } from "./search-box.js";

const ROW = 20;
const FONT = "12px system-ui, sans-serif";
/** In pixels. A narrower box has no room for a letter. */
const NARROWEST_LABEL = 22;

interface Props {
  readonly label: string;
  readonly boxes: readonly Box[];
  /** The rows above this one are the callers of a zoomed frame. */
  readonly top?: number;
  /** The row to scroll to, unless the address says otherwise. */
  readonly firstRow: number;
  readonly chosen: Box | undefined;
  readonly linesOf: (box: Box) => string[][];
  readonly actionsOf: (box: Box) => Action[];
  readonly onChoose: (box: Box | undefined) => void;
  readonly onZoom: (box: Box) => void;
  /** True if it has used the key. */
  readonly onKey: (key: string) => boolean;
}

export function Chart(props: Props): JSX.Element {
  const { label, boxes, top = 0, chosen } = props;
  const scroller = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const outline = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(scroller);
  const isDark = useDark();
  const matches = useMatcher();
  const [hover, setHover] = useState<{ box: Box; x: number; y: number }>();
  const [menu, setMenu] = useState<MenuPlace & { box: Box }>();
  const rows = useMemo(() => {
    assignHues(boxes);
    const all: Box[][] = [];
    for (const box of boxes) (all[box.row] ??= []).push(box);
    return all;
  }, [boxes]);

  function draw(): void {
    const scrolled = scroller.current?.scrollTop ?? 0;
    const context = canvas.current?.getContext("2d");
    if (!context) return;
    const [across, down] = [width, height].map((length) => Math.round(length * devicePixelRatio));
    if (context.canvas.width !== across || context.canvas.height !== down) {
      Object.assign(context.canvas, { width: across, height: down });
    }
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, width, height);
    Object.assign(context, { font: FONT, textBaseline: "middle" });
    for (const box of rows
      .slice(Math.floor(scrolled / ROW), Math.ceil((scrolled + height) / ROW))
      .flat()) {
      const [x, y, room] = [box.x * width, box.row * ROW - scrolled, box.width * width];
      const { fill, ink } = paintOf(
        box,
        isDark,
        matches && !box.merged && matches(box.figures),
        box.row < top,
      );
      context.fillStyle = fill;
      context.fillRect(x, y, room > 3 ? room - 1 : room * 0.8, ROW - 1);
      context.fillStyle = ink;
      if (room >= NARROWEST_LABEL)
        context.fillText(
          fitted(context, shortName(nameOf(box.figures)), room - 8, endsInPlace(box.figures)),
          x + 4,
          y + ROW / 2,
        );
    }
  }
  const keepScroll = useKeptScroll(scroller, boxes, () => props.firstRow * ROW);
  const shown = useRef(chosen?.figures.name);
  useLayoutEffect(() => {
    // Not at first, or it would undo the position that the address has.
    if (chosen && shown.current !== undefined)
      reveal(scroller.current, (chosen.row - 1) * ROW, (chosen.row + 3) * ROW);
    shown.current = "";
  }, [chosen?.row, chosen?.key]);
  useLayoutEffect(draw, [rows, width, height, isDark, matches]);
  useLayoutEffect(() => setHover(undefined), [boxes]);

  function boxAt({ clientX, clientY }: MouseEvent): Box | undefined {
    const { left, top } = (canvas.current as HTMLElement).getBoundingClientRect();
    const x = (clientX - left) / width;
    const row = rows.at(
      Math.floor(Math.max(0, clientY - top + (scroller.current?.scrollTop ?? 0)) / ROW),
    );
    return row?.find((box) => x >= box.x && x < box.x + box.width);
  }
  function openMenu(box: Box | undefined, x: number, y: number): void {
    setHover(undefined);
    if (box && !box.merged) setMenu({ box, place: box.figures, x, y });
  }
  function openMenuByKey(): void {
    const { left = 0, bottom = 0 } = outline.current?.getBoundingClientRect() ?? {};
    openMenu(chosen, left, bottom);
  }
  function onKeyDown(event: KeyboardEvent): void {
    if (asksToCopy(event) && chosen) void navigator.clipboard.writeText(chosen.figures.name);
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (asksForMenu(event)) openMenuByKey();
    else if (!props.onKey(event.key)) return;
    setHover(undefined);
    event.preventDefault();
  }
  const percent = (part: number): string => `${100 * part}%`;

  return (
    <>
      <div
        ref={scroller}
        class="chart"
        role="application"
        aria-label={label}
        tabIndex={0}
        onScroll={() => (keepScroll(), draw())}
        onKeyDown={onKeyDown}
        onContextMenu={(event) => {
          event.preventDefault();
          if (event.target !== canvas.current) return openMenuByKey();
          props.onChoose(boxAt(event));
          openMenu(boxAt(event), event.clientX, event.clientY);
        }}
      >
        <div
          class="chart-rows"
          style={{ height: `${Math.max(rows.length, (chosen?.row ?? 0) + 1) * ROW}px` }}
        >
          <canvas
            ref={canvas}
            style={{ height: `${height}px` }}
            onPointerMove={(event) => {
              const box = event.pointerType === "touch" || menu ? undefined : boxAt(event);
              setHover(box && { box, x: event.clientX, y: event.clientY });
            }}
            onPointerLeave={() => setHover(undefined)}
            onClick={(event) => event.detail < 2 && props.onChoose(boxAt(event))}
            onDblClick={(event) => {
              const box = boxAt(event);
              if (box) props.onZoom(box);
            }}
          />
          {chosen && chosen.width > 0 && (
            <div
              ref={outline}
              class="outline"
              style={{
                top: `${chosen.row * ROW}px`,
                left: percent(chosen.x),
                width: percent(chosen.width),
              }}
            />
          )}
        </div>
      </div>
      {hover && (
        <Tooltip {...hover}>
          <FigureList lines={props.linesOf(hover.box)} />
        </Tooltip>
      )}
      {menu && (
        <Menu {...menu} more={props.actionsOf(menu.box)} onClose={() => setMenu(undefined)} />
      )}
      <p class="unseen" aria-live="polite">
        {chosen && [nameOf(chosen.figures), ...props.linesOf(chosen).flat()].join(" ")}
      </p>
    </>
  );
}

function fitted(
  context: CanvasRenderingContext2D,
  name: string,
  room: number,
  keepsEnd: boolean,
): string {
  // No letter is narrower than three pixels, and a name may have millions.
  let text = name.slice(0, room / 3);
  for (
    let length = text.length, width;
    length > 1 && (width = context.measureText(text).width) > room;
  ) {
    length = Math.min(length - 1, Math.floor((length * room) / width));
    const end = keepsEnd ? length >> 1 : 0;
    text = `${name.slice(0, length - end)}…${name.slice(name.length - end)}`;
  }
  return text;
}

export function FigureList({ lines }: { lines: string[][] }): JSX.Element {
  return (
    <dl class="figures">
      {lines.map(([title, figure, remark]) => (
        <>
          <dt>{title}</dt>
          <dd>{figure}</dd>
          <dd class="muted">{remark}</dd>
        </>
      ))}
    </dl>
  );
}

function Tooltip({
  box,
  x,
  y,
  children,
}: {
  box: Box;
  x: number;
  y: number;
  children: ComponentChildren;
}): JSX.Element {
  const side = x < innerWidth / 2 ? { left: `${x + 14}px` } : { right: `${innerWidth - x + 14}px` };
  const edge =
    y < innerHeight - 200 ? { top: `${y + 16}px` } : { bottom: `${innerHeight - y + 10}px` };
  return (
    <div class="tooltip" role="tooltip" style={{ ...side, ...edge }}>
      <strong>{nameOf(box.figures)}</strong>
      <p class="muted">{locationOf(box.figures)}</p>
      {children}
    </div>
  );
}
