// The step function of the game in game_test.go.

export function step({ Position, Walker, Quiver, Dart }, { Pad }, tick, _ghost, { spawn, despawn }) {
  if (Dart) {
    Position.X += 0.25;
    if (tick >= Dart.Ends) despawn();
  }
  if (!Walker) return;
  Position.X += Math.fround(Pad.X * Walker.Speed);
  Position.Y += Math.fround(Pad.Y * Walker.Speed);
  if (Pad.Shoot && Quiver.Darts > 0) {
    Quiver.Darts--;
    spawn({ Position, Dart: { Ends: tick + 20 } });
  }
}
