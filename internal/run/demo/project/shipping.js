export function shipping(total, express) {
  if (total >= 500) return "free";
  if (express) return "9.90";
  return "4.90";
}
