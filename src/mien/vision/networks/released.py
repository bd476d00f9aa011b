"""The SHA-256 of every network and contract that mien has shipped. A model file may carry no other.

Add a line whenever one changes, and never remove one: users' models depend on it.
"""

RELEASED = {
    "contract": {
        "07a7fbc38a1cdc5a226d9ff7affecc3d8bff14852faad63ed42165a3ed404edb",
        "c8e8456a7ad2b5ddc7efa7b5456e4b4ed316e120352896263ef003240110780a",
        "89fd87ea7cd6d40291e5affed61024b6a0510a71ea47f162ce24dbe69496a8a7",
    },
    "detector": {
        "dcb6833e5eacb66e43bfa90c714a24669b6db04e283d4ad2ec5e0cd2286797a9",
        "b107d599225363155c07a76e59751e8220bc2cb973f7f713c7231e65fffd034d",
        "74c097edce669b7ded4a7b5b0393631c56d1f2529e2856a2d517a5bfd9498410",
    },
    "landmarks": {
        "2805d48ad5004f5a6f2e4d261ad15f8f8f156f44ce93d966b4d67163b8e2e263",
        "152438c14ac0a3c869c40a6ba61a855f6374b6e6e74e816f09060643717780e1",
    },
    "expression": {
        "4d6508d63f91f4e596438efe7a460d285b45d6f2b0be88152c6233fbfa5c0d0d",
        "71d96902bc2b0e5ca83271b1ee7e40cf36f4f12b19bd6eadf4dc28eb7eb699a4",
        "ea668f2dfdf7ac372aa990e27778768bf4a226d25d08156780d49812af01083c",
        "14740ef0fc353015ffab45fef6c5a71c1e68264210c6d4c4b0ffeb68697fa33e",
        "7db60768a1ad225551acdb2741add010c5740da0f0500b93bd9f0e48a915b51b",
    },
    "appearance": {
        "40fac8141ca88f942e68ace82521afebe50faa77f46909a0367a5e65be438ce3",
        "29c1c875771e31ce6a3dd80989d20b2ae2754293f7ae85d9557b2eb388212926",
    },
    "parts": {
        "c606bcfd7755f3b7334c90be58c1419348b8eb8ce3c7fe97dbeeef9d7e00ef70",
    },
    "screening": {
        "f3097302a2946344a18f0ba24793d5eadbf4e697d640bb967fcec34cbc39ac91",
    },
}
