/**
 * The postage for an order. All amounts are in cents.
 * @param {number} total
 * @param {{express?: boolean, gift?: boolean}} [options]
 * @returns {number}
 */
export function shipping(total, options = {}) {
  if (total >= 5000) return 0;
  return 499;
}
