/** The scene's main choices. Lengths are in metres. */
export const design = {
  towerHeight: 14,
  towerSides: 6,
  towerTaper: 0,
  bands: 1,
  wallColour: "#9a9aa2",
  trimColour: "#77777f",
  railing: false,
  windows: false,
  lampLit: false,
  cottageX: -7,
  boulders: 0,
  pines: 0,
  landing: false,
  gulls: 0,
};
