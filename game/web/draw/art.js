// The sprites, a letter to a pixel. Each gets its outline when it is first drawn.

/** @type {Record<string, readonly [number, number, number]>} */
export const PALETTE = {
  k: [26, 18, 32], w: [255, 255, 255],
  S: [222, 228, 240], s: [156, 166, 190], z: [96, 102, 130], // steel
  B: [240, 232, 208], b: [186, 172, 150], // bone
  L: [170, 116, 66], l: [116, 74, 46], // leather and wood
  Y: [255, 222, 96], y: [214, 150, 44], // gold
  O: [255, 150, 40], R: [228, 66, 54], r: [150, 36, 48], // fire and blood
  H: [190, 246, 140], G: [108, 204, 84], g: [56, 140, 72], // slime
  A: [170, 240, 255], a: [70, 160, 230], // ice
  V: [170, 120, 220], v: [104, 68, 150], // violet
  N: [140, 130, 134], n: [98, 90, 100], m: [64, 56, 70], // stone
};

/** C and c are a hero's own colour, light and dark. */
const HERO = `
....CCC.....
..cCCc......
.c.sSSSs....
..sSSSSSS...
..sSSSSSS...
..sskkkkk...
..zsskAkA...
...zsssss...
.cSScCCCSs..
.cssCCYCCs..
cczsCCCCCz..
ccLLllYllL..
cc.cCCCCc...`;

const SKELETON = `
...BBBBB...
..BBBBBBB..
..bBkkBkk..
..bBkRBkR..
..bBBBkBB..
...bBbBb...
.....b...s.
..BBBBBB.S.
.B.bkBkb.S.
.B.BBBBB.S.
.b..kBk.BYy
...bBBBb.l.`;

const IMP = `
...B.....B..
...Br...rB..
r...RRRRR...
rr.RRRRRRR.r
rrrRRYkRYkrr
rrrrRRRRRRrr
r.r.rkwkwr.r
....RRRRR...
.O.RrROORR..
.r..rROOr...`;

const WARDEN = `
......B..........B......
......Bb..NNNN..bB......
.......bbNNNNNNbb.......
........nNNNNNNN........
..NNNN..nNkkNkkN..NNNN..
.NNNNNNmnNYONYONmNNNNNN.
NNNnNNNmnnNNNNNnmNNNnNNN
nNNNNNnmmnkOkOkmmnNNNNNn
nnnnnnmNNNmmmmmNNNmnnnnn
.mnOm.nNNNNNONNNNn.mOnm.
.nNNn.nNNNNOYONNNn.nNNn.
.nNNn.nnNNOYwYONnn.nNNn.
.nNOn.mnnNNOYONnnm.nONn.
NNNNNn.mnOnnOnnOm.nNNNNN
NNNNNn.mmnnnOnnmm.nNNNNN
nNnNnm..lllYYlll..mnNnNn
.mmmm..nnnmllmnnn..mmmm.`;

/** @type {Record<string, string>} */
export const ART = {
  hero0: `${HERO}\nc..zs.zs....\n...ll.lll...`,
  hero1: `${HERO}\nc.zs...zs...\n..ll........`,
  hero2: `${HERO}\n.c..zszs....\n.....lll....`,
  skeleton0: `${SKELETON}\n...B...B...\n...B...B...\n...bB..bB..`,
  skeleton1: `${SKELETON}\n...B...B...\n..B.....B..\n..bB.......`,
  skeleton2: `${SKELETON}\n....B.B....\n....B.B....\n......bB...`,
  imp0: `${IMP}\n..rrR..R....\n....r..r....`,
  imp1: `${IMP}\n..rrR..R....\n...r....r...`,
  imp2: `${IMP}\n..rr.RR.....\n.....rr.....`,
  warden0: `${WARDEN}\n.......nNNn..nNNn.......\n.......nNNn..nNNn.......\n......mnnnn..nnnnm......`,
  warden1: `${WARDEN}\n.......nNNn..nNNn.......\n.......nNNn..nnnnm......\n......mnnnn.............`,
  warden2: `${WARDEN}\n.......nNNn..nNNn.......\n......mnnnn..nNNn.......\n.............nnnnm......`,
  slime0: `
....GGGG....
..GGHHGGGG..
.GGHwHGGGGG.
.GGHHGkGGkG.
gGGGGGkGGkGG
gGGGGGGGGGGG
ggGGGGGggGGg
.gggggggggg.`,
  slime1: `
....GGG...
..GGHHGG..
.GGHwHGGG.
.GGHHGGGG.
GGGGGkGGkG
gGGGGkGGkG
gGGGGGGGGG
ggGGGGggGg
.ggGGGGGg.
..gggggg..`,
  slime2: `
....GGGGGG....
..GGHwHGGGGG..
.GGGHHGkGGkGG.
gGGGGGGkGGkGGG
ggGGGGGGggGGgg
.gggggggggggg.`,
  sword: `
..y........
llYSSSSSSSw
llYsssssss.
..y........`,
  remains: `
.BBBB.........
BBBBBB..B.B.B.
BkBkBb..b.b.b.
BBBBbb.bBBBBBb
.BbB....b.b.b.
..rrrrrrrrrr..`,
  purse: `
..LlL..
...y...
.LLLLL.
LLLYLLl
LLYyYLl
.llYll.`,
  chest: `
.LLLLLLLLLLL.
LyLLLLLLLLLyL
LyLLLLLLLLLyL
lylllllllllyl
yyyyyYYYyyyyy
LyLLLYkYLLLyL
LyLLLyyyLLLyL
lylllllllllyl`,
  openChest: `
.lllllllllll.
lymmmmmmmmmyl
lymmmmmmmmmyl
yyyyyyyyyyyyy
ykkkkkkkkkkky
ykkkkkkkkkkky
yyyyyyyyyyyyy
LyLLLyyyLLLyL
LyLLLLLLLLLyL
lylllllllllyl`,
  grave: `
..NNNN..
.NNNNNn.
NNNmNNNn
NNmmmNNn
NNNmNNNn
NNNmNNNn
NNNNNNnn
gnnnnngg`,
  logs: `
..lL....Ll..
...lLLLLl...
N.LLlOOlLL.N
nNl.rOOr.lNn
.nNnNNnNNnn.`,
  sconce: `
zsssz
.zsz.
..l..
..l..
.zlz.
..z..`,
  banner: `
yYYYYYYYy
.rRRRRRr.
.rRRYRRr.
.rRYORRr.
.rRYOYRr.
.rYOOOYr.
.rRYYYRr.
.rRRRRRr.
.rRr.rRr.
.rr...rr.
.r.....r.`,
  grate: `
..kzkzk..
.zkzkzkz.
kzkzkzkzk
zzzzzzzzz
kzkzkzkzk
kzkzkzkzk
nNNNNNNNn
.........`,
  rubble: `
..NN......
.NNNn...N.
.nnnm..Nnm
.....N....`,
  oldBones: `
b.....bb.
.bb..bkbb
...b..bb.`,
  mushrooms: `
.aAa.....
aAaaa....
..B...aA.
..b..aaaa
..b...b..`,
  lock: `
.sss.
.s.s.
YYYYY
YYkYy
Yykyy`,
  potion: `
...LL...
...ss...
..sAAs..
.sRRRRs.
sRwRRRrs
sRRRRRrs
.srrrrs.
..ssss..`,
  key: `
.YYY......
Y...YYYYYY
Y...y..y.y
.yyy...y..`,
  gem: `
..AAAAa..
.AwAAaaa.
AAAAAaaaa
.aAAaaav.
..aAaav..
...aav...
....v....`,
  bone: `
......BB.
......BBB
.....BBbb
....BBb..
...BBb...
BBBBb....
bBBb.....
.bb......`,
  ember: `
....O...
...OR...
..ROOR.O
.ROYOOR.
.ROYYOR.
rROwYORr
.rROORr.
..rrrr..`,
  jelly: `
..GGGG..
.GHwGGG.
GGHGGGGg
GGGGGGgg
.gggggg.`,
  ring: `
...VV...
..VwVv..
..YvvY..
.Y....y.
.Y....y.
.Y....y.
..yyyy..`,
  crown: `
Y...Y...Y
YY.YYY.YY
YYYYYYYYY
YaYYRYYaY
yyyyyyyyy`,
};
