import { select } from 'd3-selection';
import { type ZoomTransform, zoom, zoomIdentity, zoomTransform } from 'd3-zoom';
import { type RefObject, useCallback, useLayoutEffect, useMemo, useState } from 'react';
import type { Box, Size } from './layout.ts';

/** Where the whole chart would be smaller than this, the camera stays at it and follows the active state. */
const readableScale = 0.66;
const largestFit = 1.05;

export interface Camera {
  transform: ZoomTransform;
  zoomBy(factor: number): void;
  panBy(x: number, y: number): void;
  fit(): void;
  /** Pans just far enough to show a box. */
  reveal(box: Box): void;
}

/** Drag, wheel and pinch over `frame`. Until a person uses them, the camera frames the chart by itself. */
export function useCamera(
  frame: RefObject<SVGSVGElement | null>,
  chart: Size,
  active: Box | undefined,
): Camera {
  const [size, setSize] = useState<Size>({ width: 1, height: 1 });
  const [chosen, setChosen] = useState<ZoomTransform | 'whole'>();
  const behavior = useMemo(() => zoom<SVGSVGElement, unknown>().scaleExtent([0.2, 3]), []);

  const whole = Math.min(size.width / chart.width, size.height / chart.height, largestFit);
  const scale = chosen === 'whole' ? whole : Math.max(whole, readableScale);
  const offset = (side: keyof Size, axis: 'x' | 'y'): number => {
    const spare = size[side] - chart[side] * scale;
    const centred = active ? size[side] / 2 - (active[axis] + active[side] / 2) * scale : 0;
    return spare >= 0 ? spare / 2 : Math.max(spare, Math.min(0, centred));
  };
  const transform =
    typeof chosen === 'object'
      ? chosen
      : zoomIdentity.translate(offset('width', 'x'), offset('height', 'y')).scale(scale);

  useLayoutEffect(() => {
    const svg = frame.current as SVGSVGElement;
    const observer = new ResizeObserver(([entry]) => entry && setSize(entry.contentRect));
    observer.observe(svg);
    setSize(svg.getBoundingClientRect());
    behavior.on('zoom', (event) => event.sourceEvent && setChosen(event.transform));
    select(svg).call(behavior);
    return () => observer.disconnect();
  }, [frame, behavior]);

  // A gesture starts from wherever the camera is. In mid-gesture d3 already knows.
  useLayoutEffect(() => {
    const svg = frame.current as SVGSVGElement;
    if (zoomTransform(svg).toString() !== transform.toString())
      select(svg).call(behavior.transform, transform);
  });

  const panBy = (x: number, y: number): void =>
    setChosen(transform.translate(x / transform.k, y / transform.k));
  return {
    transform,
    panBy,
    fit: useCallback(() => setChosen('whole'), []),
    zoomBy(factor) {
      const svg = frame.current as SVGSVGElement;
      select(svg).call(behavior.scaleBy, factor);
      setChosen(zoomTransform(svg));
    },
    reveal({ x, y, width, height }) {
      const [[left, top], [right, bottom]] = [
        transform.apply([x, y]),
        transform.apply([x + width, y + height]),
      ];
      const shift = (start: number, end: number, room: number): number =>
        start < 0 ? 8 - start : end > room ? Math.max(room - end - 8, 8 - start) : 0;
      const [across, down] = [shift(left, right, size.width), shift(top, bottom, size.height)];
      if (across || down) panBy(across, down);
    },
  };
}
