// Runs before a page's own scripts, and takes from it what would make two
// captures differ: chance, the date, and the pace of its frames.
(() => {
  const FRAME_MS = 1000 / 60;
  const EPOCH = Date.UTC(2025, 0, 1, 12);
  let elapsed = 0;

  let seed = 1;
  Math.random = () => {
    seed = (seed + 0x9e3779b9) | 0;
    let bits = Math.imul(seed ^ (seed >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  };

  const now = () => EPOCH + Math.floor(elapsed);
  performance.now = () => elapsed;
  Date.now = now;
  window.Date = new Proxy(Date, {
    construct: (target, args, child) => Reflect.construct(target, args.length > 0 ? args : [now()], child),
    apply: (target) => new target(now()).toString(),
  });

  // Another frame's callbacks would never be called, so it keeps its own pace.
  if (window !== top) return;

  const realFrame = requestAnimationFrame.bind(window);
  /** @type {Map<number, FrameRequestCallback>} */
  const waiting = new Map();
  let lastId = 0;
  window.requestAnimationFrame = (callback) => {
    waiting.set(++lastId, callback);
    return lastId;
  };
  window.cancelAnimationFrame = (id) => void waiting.delete(id);

  const frame = async () => {
    await new Promise(realFrame);
    for (const id of [...waiting.keys()]) {
      const callback = waiting.get(id);
      waiting.delete(id);
      try {
        callback?.(elapsed);
      } catch (error) {
        reportError(error);
      }
    }
  };

  const warmUp = async (/** @type {number} */ frames) => {
    for (let i = 0; i < frames; i++) {
      elapsed += FRAME_MS;
      await frame();
    }
    await document.fonts.ready;
    for (const animation of document.getAnimations()) {
      if (Number.isFinite(animation.effect?.getComputedTiming().endTime) && animation.playbackRate !== 0) {
        animation.finish();
      } else {
        animation.pause();
        animation.currentTime = elapsed;
      }
    }
    if (document.activeElement instanceof HTMLElement) document.activeElement.style.caretColor = "transparent";
    await new Promise(realFrame);
  };

  Object.defineProperty(window, "loopproofStill", { value: { frame, warmUp } });
})();
